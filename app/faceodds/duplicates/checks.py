"""Starting a check, and reading it and its findings."""

from faceodds.access.gallery import OpenGallery
from faceodds.checks import Check, CheckCall, DuplicateGroup, Misfit
from faceodds.records import Page, Paging
from faceodds.store import checks, findings


def start_check(gallery: OpenGallery, call: CheckCall) -> Check:
    with gallery.write() as (write, record):
        return checks.queue_check(write, record, call.max_false_pairs)


def list_checks(gallery: OpenGallery, paging: Paging) -> Page[Check]:
    with gallery.read() as connection:
        return checks.list_checks(connection, gallery.id, paging)


def read_check(gallery: OpenGallery, check_id: str) -> Check:
    with gallery.read() as connection:
        return checks.read_check(connection, gallery.id, check_id)


def delete_check(gallery: OpenGallery, check_id: str) -> None:
    with gallery.write() as (write, _):
        checks.delete_check(write, gallery.id, check_id)


def list_duplicates(gallery: OpenGallery, check_id: str, paging: Paging) -> Page[DuplicateGroup]:
    with gallery.snapshot() as connection:
        check = checks.read_done_check(connection, gallery.id, check_id)
        return findings.list_duplicates(connection, check, paging)


def list_misfits(gallery: OpenGallery, check_id: str, paging: Paging) -> Page[Misfit]:
    with gallery.snapshot() as connection:
        check = checks.read_done_check(connection, gallery.id, check_id)
        return findings.list_misfits(connection, check, paging)
