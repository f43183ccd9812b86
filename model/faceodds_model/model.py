"""A model: an encoder's name, and everything that was trained on its features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from faceodds_model import format_1, storage
from faceodds_model.calibration import ScoreCalibration
from faceodds_model.errors import ModelError
from faceodds_model.layout import Layout
from faceodds_model.measures.measure import Measure
from faceodds_model.projector import Projector
from faceodds_model.traits import TraitTerms
from faceodds_model.vectors import Floats, Singles, unit

# Each is named after its encoder.
SHIPPED_FOLDER = Path(__file__).parent / "trained"
SHIPPED_MODELS = tuple(sorted(path.parent.name for path in SHIPPED_FOLDER.glob("*/model.json")))
CARD_FILE = "README.md"
NETWORK_FILE = "network.onnx"


def shipped_folder(name: str) -> Path:
    if name not in SHIPPED_MODELS:
        raise ModelError(f"The shipped models are {', '.join(SHIPPED_MODELS)}, not {name!r}.")
    return SHIPPED_FOLDER / name


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    encoder: str
    encoder_fingerprint: str
    licences: Mapping[str, str]
    projector: Projector
    measures: Mapping[str, Measure]
    calibration: Mapping[str, ScoreCalibration]

    @classmethod
    def load(cls, folder: Path | str) -> "Model":
        version, content, arrays = storage.read_folder(Path(folder))
        try:
            measures = storage.unpack(content["measures"], arrays)
            stored = content["calibration"]
            calibration = (
                storage.unpack(stored, arrays) if version > 1 else format_1.read_calibration(stored)
            )
            model = cls(
                name=content["name"],
                encoder=content["encoder"],
                encoder_fingerprint=content["encoder_fingerprint"],
                licences=content["licences"],
                projector=storage.unpack(content["projector"], arrays),
                measures={measure.name: measure for measure in measures},
                calibration={one.measure: one for one in calibration},
            )
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"The model in {folder} is damaged: a part is missing.") from error
        return model if version > 1 else _with_encoder_traits(model)

    def save(self, folder: Path | str) -> None:
        arrays: storage.Arrays = {}
        storage.write_folder(Path(folder), self._pack(arrays), arrays)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that was trained; the encoder has a fingerprint of its own."""
        return storage.checksum(self._pack({}))[: storage.FINGERPRINT_LENGTH]

    @property
    def layout(self) -> Layout:
        return self.projector.layout

    @property
    def dimension(self) -> int:
        return self.projector.dimension

    @property
    def template_width(self) -> int:
        return self.layout.width

    def project(self, features: Floats, cues: Floats | None = None) -> Singles:
        """Features (n, D) and cues (n, C) as templates (n, T), which half precision holds exactly.

        No cues, or a row of NaN, stands for a bare embedding.
        """
        return self.projector.project(features, cues)

    def check_features(self, features: Floats) -> None:
        """Raise ModelError for features, (D,) or (n, D), that this encoder cannot have produced."""
        self.projector.check_features(features)

    def search_vectors(self, templates: Floats) -> Singles:
        """Unit vectors whose inner products pick the shortlist for every measure."""
        discriminants = np.asarray(templates[:, : self.layout.discriminants], np.float32)
        return np.asarray(unit(discriminants), np.float32)

    def lend_traits(self, projector: Projector) -> tuple[Projector, dict[str, TraitTerms]]:
        """Another projector of this encoder with our detectors, and each measure's terms."""
        first = self.layout.first_trait
        heir = projector.with_traits(self.layout.trait_names, self.projector.traits)

        def moved(terms: TraitTerms) -> TraitTerms:
            along = terms.take(np.flatnonzero(terms.columns >= first))
            return replace(along, columns=along.columns - first + heir.layout.first_trait)

        return heir, {name: moved(one.traits) for name, one in self.calibration.items()}

    def _pack(self, arrays: storage.Arrays) -> dict[str, Any]:
        return {
            "name": self.name,
            "encoder": self.encoder,
            "encoder_fingerprint": self.encoder_fingerprint,
            "licences": dict(self.licences),
            "projector": storage.pack(self.projector, arrays),
            "measures": storage.pack(tuple(self.measures.values()), arrays),
            "calibration": storage.pack(tuple(self.calibration.values()), arrays),
        }


def shipped_for(encoder: str, fingerprint: str) -> Model | None:
    """The shipped model of this encoder. It knows traits that few users' photos could teach."""
    if encoder not in SHIPPED_MODELS:
        return None
    shipped = Model.load(shipped_folder(encoder))
    return shipped if shipped.encoder_fingerprint == fingerprint else None


def _with_encoder_traits(model: Model) -> Model:
    donor = shipped_for(model.encoder, model.encoder_fingerprint)
    if donor is None:
        return model
    projector, terms = donor.lend_traits(model.projector)
    calibration = {
        name: replace(own, traits=own.traits + terms[name])
        for name, own in model.calibration.items()
    }
    return replace(model, projector=projector, calibration=calibration)
