"""Faces encoded anew from their crops."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from threadpoolctl import threadpool_limits

from faceodds.engine.models import ModelSource, pipeline_for
from faceodds.errors import InvalidInputError
from faceodds.process.cores import usable_cores
from faceodds.records import Quality
from faceodds.store.faces import NewFace


class CropEncoder:
    def __init__(self, source: ModelSource, weights_dir: Path | None) -> None:
        self._threads = usable_cores()
        self._pipeline = pipeline_for(source, weights_dir, self._threads)

    def encode(self, crops: Sequence[bytes | None]) -> list[NewFace | str]:
        """For each crop a face, or the reason why there is none."""
        with threadpool_limits(1), ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self._encode, crops))

    def _encode(self, crop: bytes | None) -> NewFace | str:
        if crop is None:
            return "it has no crop"
        try:
            face = self._pipeline.find_in_crop(crop)
        except InvalidInputError:
            return "its crop is damaged"
        if face is None:
            return "this model finds no face in its crop"
        (embedding,) = self._pipeline.encode([face], mirror=True)
        return NewFace(embedding, face.cues, Quality.model_validate(face.quality), crop)
