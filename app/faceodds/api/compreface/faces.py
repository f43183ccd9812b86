"""The faces of an image, found and described as CompreFace's clients expect."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from faceodds.api.compreface.replies import Corners
from faceodds.api.compreface.uploads import Upload
from faceodds.calls import PhotoCall
from faceodds.engine.probes import Probe
from faceodds.errors import InvalidInputError
from faceodds.faces.face import Face
from faceodds.matching.detect import embeddings_to_give
from faceodds.results import Pose

FACE_OPTIONS = ("limit", "det_prob_threshold", "face_plugins", "status", "detect_faces")
# CompreFace pads its detector's box by this much, and Double Take's least area counts on it.
_WIDER, _TALLER = 1.44, 1.2
# Clients ask for 0.8 and expect every plain face to pass, so our detectors' scores start there.
_LOWEST_PROBABILITY = 0.8


class ImageFaces:
    """One image's faces, largest first. There is at least one."""

    def __init__(self, upload: Upload, name: str = "file") -> None:
        self._reader, self._options = upload.service.probes, upload.options
        self._service = upload.service
        self._times: dict[str, float] = {}
        options = upload.options
        call = PhotoCall(image=upload.image(name), is_crop=not options.detect_faces)
        takes_largest = options.limit == 1 and options.det_prob_threshold <= _LOWEST_PROBABILITY
        with self._timing("detector"):
            found = self._reader.find(call, "largest" if takes_largest else "all")
        self.is_largest = bool(found) and self._passes(found[0])
        self.faces = list(filter(self._passes, found))[: options.limit or None]
        if not self.faces:
            raise InvalidInputError("no_face", "No face is found in the given image.")

    def require_one_face(self) -> None:
        if len(self.faces) > 1:
            raise InvalidInputError("several_faces", "More than one face is in the image.")

    def probes(self, *, mirror: bool) -> list[Probe]:
        with self._timing("calculator"):
            return self._reader.of_faces(self.faces, mirror=mirror)

    def described(self) -> list[dict[str, Any]]:
        """The fields of `FoundFace` for each face."""
        plugins = self._options.plugins
        fields: list[dict[str, Any]] = [{"box": self._corners(face)} for face in self.faces]
        if "calculator" in plugins:
            with self._timing("calculator"):
                embeddings = embeddings_to_give(self._service, self.faces)
            for face_fields, embedding in zip(fields, embeddings, strict=True):
                face_fields["embedding"] = embedding
        for face_fields, face in zip(fields, self.faces, strict=True):
            if "landmarks" in plugins:
                face_fields["landmarks"] = face.landmarks.round().astype(int).tolist()
            if "pose" in plugins:
                face_fields["pose"] = Pose(**face.pose._asdict())
            if self._options.status:
                face_fields["execution_time"] = self._times
        return fields

    def versions(self) -> dict[str, str] | None:
        name = f"faceodds.{self._reader.model.name}"
        return dict.fromkeys(self._times, name) if self._options.status else None

    def _passes(self, face: Face) -> bool:
        return self._probability(face) >= self._options.det_prob_threshold

    def _probability(self, face: Face) -> float:
        doubt = 1 - min(face.confidence, 1) if self._options.detect_faces else 0
        return round(1 - (1 - _LOWEST_PROBABILITY) * doubt**2, 5)

    def _corners(self, face: Face) -> Corners:
        box, photo = face.box, face.photo
        across, down = box.width * (_WIDER - 1) / 2, box.height * (_TALLER - 1) / 2
        if not self._options.detect_faces:
            across, down = photo.width, photo.height
        return Corners(
            probability=self._probability(face),
            x_min=max(round(box.x - across), 0),
            y_min=max(round(box.y - down), 0),
            x_max=min(round(box.x + box.width + across), photo.width),
            y_max=min(round(box.y + box.height + down), photo.height),
        )

    @contextmanager
    def _timing(self, step: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        milliseconds = 1000 * (time.perf_counter() - started)
        self._times[step] = round(self._times.get(step, 0) + milliseconds, 1)
