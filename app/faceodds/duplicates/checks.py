"""Starting a check, running it, and reading it and its findings."""

from collections.abc import Iterator
from itertools import islice

from faceodds.access.gallery import OpenGallery
from faceodds.checks import Check, CheckCall, DuplicateGroup, Misfit
from faceodds.engine.jobs import Run
from faceodds.errors import ConflictError
from faceodds.jobs import JobState
from faceodds.records import Page, Paging
from faceodds.store import different_people, findings, jobs
from faceodds.store.database import Reader

_ROWS_PER_WRITE = 2000


def start_check(gallery: OpenGallery, call: CheckCall) -> Check:
    """A repeat gets the check that is already under way, so a retry is safe."""
    with gallery.write() as (write, record):
        for under_way in jobs.open_jobs(write.connection, gallery.id, "check"):
            if under_way.details["max_false_pairs"] != call.max_false_pairs:
                raise ConflictError(
                    "check_in_progress",
                    f"The check {under_way.uuid} of this gallery, with another budget, is not "
                    "over. Wait for it, or delete it.",
                )
            return under_way.public(Check)
        check = jobs.queue_job(write, record, "check", call.model_dump())
        write.audit("check_gallery", record.name, detail=check.uuid)
        return check.public(Check)


def run_check(run: Run) -> dict[str, int]:
    # SciPy's graphs are slow to import, and most processes never run a check.
    from faceodds.duplicates.scan import DuplicateScan

    with run.write() as write:
        findings.clear_findings(write, run.job)
        different = different_people.pairs_in(write.connection, run.job.gallery_id)
    budget = run.job.details["max_false_pairs"]
    scan = DuplicateScan(run.service.model, run.gallery, budget, different)
    for progress in scan.steps():
        run.step(progress)
    _store(run, scan.pairs())
    _store(run, scan.misfits())
    return {"people": scan.people, "findings": scan.findings}


def _store(run: Run, found: Iterator[findings.Finding]) -> None:
    placed = enumerate(found, 1)
    while some := list(islice(placed, _ROWS_PER_WRITE)):
        with run.write() as write:
            findings.add_findings(write, run.job, some)


def list_checks(gallery: OpenGallery, paging: Paging) -> Page[Check]:
    with gallery.read() as connection:
        return jobs.list_jobs(connection, gallery.id, "check", Check, paging)


def read_check(gallery: OpenGallery, check_id: str) -> Check:
    with gallery.read() as connection:
        return jobs.read_job(connection, gallery.id, "check", check_id).public(Check)


def delete_check(gallery: OpenGallery, check_id: str) -> None:
    with gallery.write() as (write, _):
        jobs.delete_job(write, gallery.id, "check", check_id)


def list_duplicates(gallery: OpenGallery, check_id: str, paging: Paging) -> Page[DuplicateGroup]:
    with gallery.snapshot() as connection:
        return findings.list_duplicates(connection, _done(connection, gallery, check_id), paging)


def list_misfits(gallery: OpenGallery, check_id: str, paging: Paging) -> Page[Misfit]:
    with gallery.snapshot() as connection:
        return findings.list_misfits(connection, _done(connection, gallery, check_id), paging)


def _done(connection: Reader, gallery: OpenGallery, check_id: str) -> jobs.JobRecord:
    check = jobs.read_job(connection, gallery.id, "check", check_id)
    if check.state != JobState.DONE:
        raise ConflictError("check_not_done", f"The check has no findings: it is {check.state}.")
    return check
