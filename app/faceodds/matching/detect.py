"""Where are the faces, and what are their features?"""

from faceodds.access.caller import Caller
from faceodds.calls import DetectCall
from faceodds.faces.face import Face
from faceodds.matching.probes import describe, encode_faces, find_faces
from faceodds.results import DetectedFace, Detection, EmbeddedFace, Embeddings, Pose


def detect(caller: Caller, call: DetectCall) -> Detection:
    faces = find_faces(caller.service, call, call.face, call.min_face_size)
    return Detection(faces=[_detected(face) for face in faces])


def embed(caller: Caller, call: DetectCall) -> Embeddings:
    service = caller.service
    faces = find_faces(service, call, call.face, call.min_face_size)
    features = encode_faces(service, faces, mirror=True).tolist()
    return Embeddings(
        encoder=service.pipeline.fingerprint,
        faces=[
            EmbeddedFace(**vars(_detected(face)), embedding=embedding)
            for face, embedding in zip(faces, features, strict=True)
        ],
    )


def _detected(face: Face) -> DetectedFace:
    return DetectedFace(
        **vars(describe(face)),
        confidence=face.confidence,
        landmarks=face.landmarks.round(2).tolist(),
        pose=Pose(**face.pose._asdict()),
    )
