"""For the tests of the jobs that work on a store."""

import io
import zipfile

from typer.testing import CliRunner

from faceodds.cli.main import app
from faceodds.errors import FaceoddsError
from faceodds.faces.images.photo import open_photo
from faceodds.records import Quality
from faceodds.store import galleries
from faceodds.store.faces import NewFace
from faceodds.store.people import NewPerson, add_people


def unwatched(*_progress):
    pass


def command(*arguments):
    """In this process, which spares the imports. Gives the output, and any error's text."""
    result = CliRunner().invoke(app, list(map(str, arguments)))
    if not isinstance(result.exception, FaceoddsError | None):
        raise result.exception
    return result.output, result.exception and str(result.exception)


def rewritten(path, name, change):
    """The archive with one part changed, or left out for None, and with valid checksums."""
    result = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(result, "w") as new:
        for part in old.namelist():
            content = change(old.read(part)) if part == name else old.read(part)
            if content is not None:
                new.writestr(part, content)
    return result.getvalue()


def face_in(pipeline, path):
    """As an enrollment would store it."""
    face = pipeline.locate(open_photo(path.read_bytes()))
    (features,) = pipeline.encode([face], mirror=True)
    return NewFace(features, face.cues, Quality.model_validate(face.quality), pipeline.crop(face))


def enroll(database, source, faces_by_label):
    with database.write() as write:
        write.bind_encoder(source.reference, source.model.encoder_fingerprint)
        newcomers = [NewPerson(label, faces=faces) for label, faces in faces_by_label.items()]
        add_people(write, galleries.gallery_named(write.connection, "default"), newcomers)
