"""Starting a grouping, and reading how far it is."""

from faceodds.access.gallery import OpenGallery
from faceodds.engine.jobs import Run
from faceodds.jobs import JobState
from faceodds.records import Page, Paging
from faceodds.sighting_records import Grouping
from faceodds.store import jobs


def start_grouping(gallery: OpenGallery) -> Grouping:
    """One that is still waiting will do. One that has begun would miss the latest sightings."""
    with gallery.write() as (write, record):
        for grouping in jobs.open_jobs(write.connection, gallery.id, "grouping"):
            if grouping.state == JobState.QUEUED:
                return grouping.public(Grouping)
        grouping = jobs.queue_job(write, record, "grouping", {})
        write.audit("group_sightings", record.name, detail=grouping.uuid)
        return grouping.public(Grouping)


def run_grouping(run: Run) -> dict[str, int]:
    # FAISS is slow to import, and most processes never run a grouping.
    from faceodds.sightings.grouping_run import group_sightings

    return group_sightings(run)


def list_groupings(gallery: OpenGallery, paging: Paging) -> Page[Grouping]:
    with gallery.read() as connection:
        return jobs.list_jobs(connection, gallery.id, "grouping", Grouping, paging)


def read_grouping(gallery: OpenGallery, grouping_id: str) -> Grouping:
    with gallery.read() as connection:
        return jobs.read_job(connection, gallery.id, "grouping", grouping_id).public(Grouping)


def delete_grouping(gallery: OpenGallery, grouping_id: str) -> None:
    with gallery.write() as (write, _):
        jobs.delete_job(write, gallery.id, "grouping", grouping_id)
