"""Where are the faces, and what are their embeddings?"""

import base64
import io

import numpy as np
from PIL import Image

from faceodds.access.caller import Caller
from faceodds.calls import DetectCall, PreviewCall
from faceodds.engine.fallback import hold_for_embedding
from faceodds.engine.probes import describe
from faceodds.engine.service import Service
from faceodds.faces.face import Face
from faceodds.faces.images.formats import has_more_frames
from faceodds.faces.images.photo import Photo, open_photo
from faceodds.results import DetectedFace, Detection, EmbeddedFace, Embeddings, Pose, Preview


def detect(service: Service, _caller: Caller, call: PreviewCall) -> Detection:
    faces = service.probes.find(call, call.face, call.min_face_size)
    preview = None
    if call.preview and call.image:
        preview = _preview(faces[0].photo if faces else open_photo(call.image), call.preview)
    return Detection(
        faces=[_detected(face) for face in faces],
        preview=preview,
        first_frame_only=has_more_frames(call.image),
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


def _preview(photo: Photo, longest_side: int) -> Preview:
    step = max(1, photo.width / longest_side, photo.height / longest_side)
    width, height = (max(1, round(side / step)) for side in (photo.width, photo.height))
    to_photo = np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2]])
    jpeg = io.BytesIO()
    Image.fromarray(photo.view(to_photo, width, height, extend=True)).save(jpeg, "JPEG", quality=85)
    text = base64.b64encode(jpeg.getvalue()).decode()
    return Preview(jpeg=text, width=photo.width, height=photo.height)
