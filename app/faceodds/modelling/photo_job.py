"""What training, evaluating and calibrating on labelled photos have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from faceodds.datasets.photos import PassedOver
from faceodds.defaults import NamedFace
from faceodds.faces.pipeline import Pipeline
from faceodds.modelling.training_set import Extraction
from faceodds.process.cores import usable_cores
from faceodds.process.progress import OnProgress

_MOST_NOTED = 10


@dataclass(frozen=True)
class PhotoJob:
    """How photos are to be encoded, and where progress and notes for the user go."""

    weights_dir_for: Callable[[str], Path | None]  # of an encoder
    cache_dir: Path | None
    face: NamedFace
    on_progress: OnProgress
    on_note: Callable[[str], None]
    threads: int = field(default_factory=usable_cores)

    def extraction(self, pipeline: Pipeline) -> Extraction:
        if self.cache_dir:  # They are biometric data, which the user may want to delete.
            self.on_note(f"Embeddings are kept in {self.cache_dir}")
        return Extraction(pipeline, self.cache_dir, self.face, self.threads)

    def note_passed_over(self, entries: Sequence[PassedOver]) -> None:
        for entry in entries[:_MOST_NOTED]:
            self.on_note(f"Passed over {entry.where}: {entry.reason}.")
        if len(entries) > _MOST_NOTED:
            self.on_note(f"Passed over {len(entries) - _MOST_NOTED:,} more.")
