"""From a photo or an embedding to faces that are ready to score. It needs no key and no store."""

from dataclasses import dataclass, field

import numpy as np

from faceodds.calls import PhotoCall
from faceodds.defaults import SomeFaces
from faceodds.errors import InvalidInputError
from faceodds.faces.face import Face, Floats
from faceodds.faces.images.photo import open_photo
from faceodds.faces.pipeline import Pipeline
from faceodds.process.metrics import Metrics
from faceodds.records import Quality
from faceodds.results import Box, SeenFace
from faceodds_model.errors import ModelError
from faceodds_model.model import Model


@dataclass(frozen=True, eq=False)
class Probe:
    """`face` is None for a bare embedding."""

    face: Face | None
    embedding: Floats
    template: Floats

    @classmethod
    def of_template(cls, template: Floats) -> "Probe":
        """For a search alone."""
        return cls(None, template[:0], template)

    @property
    def usable(self) -> bool:
        return self.face is None or self.face.quality.usable

    @property
    def seen(self) -> SeenFace:
        return SeenFace(box=None, quality=None) if self.face is None else describe(self.face)


def describe(face: Face) -> SeenFace:
    return SeenFace(box=Box(**face.box._asdict()), quality=Quality.model_validate(face.quality))


@dataclass(frozen=True)
class ProbeReader:
    pipeline: Pipeline
    model: Model
    metrics: Metrics = field(default_factory=Metrics)

    def find(self, call: PhotoCall, choose: SomeFaces, min_face_size: int = 0) -> list[Face]:
        if call.image is None:
            raise InvalidInputError("missing_image", "Send a photo as `image`.")
        with self.metrics.timing("decode"):
            photo = open_photo(call.image)
        with self.metrics.timing("detect"):
            return self.pipeline.find(
                photo,
                choose=choose,
                min_face_size=min_face_size,
                eyes=call.eyes,
                is_crop=call.is_crop,
            )

    def embed(self, faces: list[Face], *, mirror: bool) -> Floats:
        with self.metrics.timing("encode"):
            return self.pipeline.encode(faces, mirror=mirror)

    def of_faces(self, faces: list[Face], *, mirror: bool) -> list[Probe]:
        if not faces:
            return []
        embeddings = self.embed(faces, mirror=mirror)
        templates = self.model.project(embeddings, np.array([face.cues for face in faces]))
        return [Probe(*parts) for parts in zip(faces, embeddings, templates, strict=True)]

    def with_mirror(self, probe: Probe) -> Probe:
        """A probe that was read without `mirror`, as if read with it."""
        if probe.face is None:
            return probe
        with self.metrics.timing("encode"):
            embedding = self.pipeline.add_mirror(probe.face, probe.embedding)
        (template,) = self.model.project(embedding[None], probe.face.cues[None])
        return Probe(probe.face, embedding, template)

    def of_embedding(self, values: list[float]) -> Probe:
        numbers = np.array([values])
        try:
            self.model.check_features(numbers)
        except ModelError as error:
            raise InvalidInputError("bad_embedding", str(error)) from None
        embeddings = numbers.astype(np.float32)
        return Probe(None, embeddings[0], self.model.project(embeddings, None)[0])
