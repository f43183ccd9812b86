"""Where are the faces, and what are their embeddings?"""

from faceodds.access.caller import Caller
from faceodds.calls import DetectCall
from faceodds.engine.fallback import hold_for_embedding
from faceodds.engine.probes import describe
from faceodds.engine.service import Service
from faceodds.faces.face import Face
from faceodds.faces.images.formats import has_more_frames
from faceodds.results import DetectedFace, Detection, EmbeddedFace, Embeddings, Pose


def detect(service: Service, _caller: Caller, call: DetectCall) -> Detection:
    faces = service.probes.find(call, call.face, call.min_face_size)
    return Detection(
        faces=[_detected(face) for face in faces], first_frame_only=has_more_frames(call.image)
    )


def embed(service: Service, _caller: Caller, call: DetectCall) -> Embeddings:
    faces = service.probes.find(call, call.face, call.min_face_size)
    embeddings = embeddings_to_give(service, faces)
    return Embeddings(
        encoder=service.model.encoder_fingerprint,
        faces=[
            EmbeddedFace(**vars(_detected(face)), embedding=embedding)
            for face, embedding in zip(faces, embeddings, strict=True)
        ],
        first_frame_only=has_more_frames(call.image),
    )


def embeddings_to_give(service: Service, faces: list[Face]) -> list[list[float]]:
    """Every embedding that leaves the service comes from here."""
    if faces:
        hold_for_embedding(service.database, service.source)
    embeddings: list[list[float]] = service.probes.embed(faces, mirror=True).tolist()
    return embeddings


def _detected(face: Face) -> DetectedFace:
    return DetectedFace(
        **vars(describe(face)),
        confidence=face.confidence,
        landmarks=face.landmarks.round(2).tolist(),
        pose=Pose(**face.pose._asdict()),
    )
