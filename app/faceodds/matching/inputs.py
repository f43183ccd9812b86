"""The probes that a call asks for, from its photo or its embedding."""

from faceodds.access.caller import Caller
from faceodds.calls import FaceCall
from faceodds.defaults import OneFace, SomeFaces
from faceodds.engine.probes import Probe, ProbeReader
from faceodds.errors import Hint, InvalidInputError
from faceodds.faces.images.formats import has_more_frames
from faceodds.records import Role


def read_probes(
    reader: ProbeReader,
    caller: Caller,
    call: FaceCall,
    choose: SomeFaces,
    min_face_size: int,
    *,
    mirror: bool = False,
) -> list[Probe]:
    """Any number of faces. For a search, they go without their mirror images at first."""
    if call.embedding is not None:
        return [read_one_probe(reader, caller, call, "only")]
    return reader.of_faces(reader.find(call, choose, min_face_size), mirror=mirror)


def read_one_probe(
    reader: ProbeReader, caller: Caller, call: FaceCall, choose: OneFace, what: str = "the photo"
) -> Probe:
    if call.embedding is not None:
        # Scores for chosen vectors would let a key work out an enrolled person's embedding.
        caller.require(Role.ENROLL, "Sending an embedding")
        _check_embedding_call(call, reader.model.encoder_fingerprint)
        return reader.of_embedding(call.embedding)
    faces = reader.find(call, "all" if choose == "only" else choose)
    if not faces:
        frames = " Only its first frame was read." if has_more_frames(call.image) else ""
        raise InvalidInputError("no_face", f"No face was found in {what}.{frames}")
    if len(faces) > 1:
        cause = f"There are {len(faces)} faces in {what}. Crop it"
        raise InvalidInputError("several_faces", cause, hint=Hint.CHOOSE_FACE)
    return reader.of_faces(faces, mirror=True)[0]


def _check_embedding_call(call: FaceCall, encoder: str) -> None:
    if call.image is not None or call.eyes is not None or call.is_crop:
        raise InvalidInputError("image_and_embedding", "Send an image or an embedding, not both.")
    if call.encoder != encoder:
        raise InvalidInputError(
            "wrong_encoder",
            "An embedding must come with `encoder`, the fingerprint that /v1/embed gave, and this "
            f"service takes only those of {encoder}.",
        )
