"""Enroll a face for a person who is named by id, whatever their label has become."""

from collections.abc import Callable

from faceodds.access.caller import Caller
from faceodds.calls import EnrollCall, NewFaceCall
from faceodds.engine.service import Service
from faceodds.matching.enroll import finish_enrollment, prepare_enrollment
from faceodds.results import Enrollment
from faceodds.store.database import Reader
from faceodds.store.people import read_person
from faceodds.store.records import PersonRecord


def prepare_new_face(
    service: Service, caller: Caller, gallery: str, person_id: str, call: NewFaceCall
) -> Callable[[], Enrollment]:
    """Reads the photo, and gives the step that stores the face."""

    def find(connection: Reader, gallery_id: int, _label: str = "") -> PersonRecord:
        return read_person(connection, gallery_id, person_id)

    opened = caller.gallery(gallery)
    with opened.read() as connection:
        label = find(connection, opened.id).label  # Before the photo's cost is paid.
    labelled = EnrollCall(**vars(call), gallery=gallery, person=label)
    pending = prepare_enrollment(service, caller, labelled)
    return lambda: finish_enrollment(service, caller, pending, find)
