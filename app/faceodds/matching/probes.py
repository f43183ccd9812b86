"""From a call's photo or embedding to faces that are ready to score."""

from dataclasses import dataclass

import numpy as np

from faceodds.access.caller import Caller
from faceodds.calls import FaceCall, OneFace, PhotoCall, SomeFaces
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError
from faceodds.faces.face import Face
from faceodds.faces.images.photo import open_photo
from faceodds.records import Quality, Role
from faceodds.results import Box, SeenFace
from faceodds.store.embeddings import Vector
from faceodds_model.errors import ModelError


@dataclass(frozen=True, eq=False)
class Probe:
    """`face` is None for a bare embedding."""

    face: Face | None
    features: Vector
    template: Vector

    @property
    def usable(self) -> bool:
        return self.face is None or self.face.quality.usable

    @property
    def seen(self) -> SeenFace:
        return SeenFace(box=None, quality=None) if self.face is None else describe(self.face)


def describe(face: Face) -> SeenFace:
    return SeenFace(box=Box(**face.box._asdict()), quality=Quality.model_validate(face.quality))


def find_faces(
    service: Service, call: PhotoCall, choose: SomeFaces, min_face_size: int = 0
) -> list[Face]:
    if call.image is None:
        raise InvalidInputError("missing_image", "Send a photo as `image`.")
    with service.metrics.timing("decode"):
        photo = open_photo(call.image)
    with service.metrics.timing("detect"):
        return service.pipeline.find(
            photo, choose=choose, min_face_size=min_face_size, eyes=call.eyes, is_crop=call.is_crop
        )


def encode_faces(service: Service, faces: list[Face], *, mirror: bool) -> Vector:
    with service.metrics.timing("encode"):
        return service.pipeline.encode(faces, mirror=mirror)


def read_probes(
    caller: Caller, call: FaceCall, choose: SomeFaces, min_face_size: int
) -> list[Probe]:
    """Any number of faces, for a search. At first they go without their mirror images."""
    if call.embedding is not None:
        return [_from_embedding(caller, call)]
    faces = find_faces(caller.service, call, choose, min_face_size)
    return probes_of(caller, faces, mirror=False)


def read_one_probe(
    caller: Caller, call: FaceCall, choose: OneFace, what: str = "the photo"
) -> Probe:
    if call.embedding is not None:
        return _from_embedding(caller, call)
    faces = find_faces(caller.service, call, "all" if choose == "only" else choose)
    if not faces:
        raise InvalidInputError("no_face", f"No face was found in {what}.")
    if len(faces) > 1:
        raise InvalidInputError(
            "several_faces",
            f"There are {len(faces)} faces in {what}. Crop it, or set face to largest or central.",
        )
    return probes_of(caller, faces, mirror=True)[0]


def probes_of(caller: Caller, faces: list[Face], *, mirror: bool) -> list[Probe]:
    if not faces:
        return []
    features = encode_faces(caller.service, faces, mirror=mirror)
    templates = caller.service.model.project(features, np.array([face.cues for face in faces]))
    return [Probe(*parts) for parts in zip(faces, features, templates, strict=True)]


def _from_embedding(caller: Caller, call: FaceCall) -> Probe:
    # Scores for chosen vectors would let a key work out an enrolled person's features.
    caller.require(Role.ENROLL, "Sending an embedding")
    model = caller.service.model
    if call.image is not None or call.eyes is not None or call.is_crop:
        raise InvalidInputError("image_and_embedding", "Send an image or an embedding, not both.")
    if call.encoder != model.encoder_fingerprint:
        raise InvalidInputError(
            "wrong_encoder",
            "An embedding must come with `encoder`, the fingerprint that /v1/embed gave, and this "
            f"service takes only those of {model.encoder_fingerprint}.",
        )
    numbers = np.array([call.embedding])
    try:
        model.check_features(numbers)
    except ModelError as error:
        raise InvalidInputError("bad_embedding", str(error)) from None
    features = numbers.astype(np.float32)
    return Probe(None, features[0], model.project(features, None)[0])
