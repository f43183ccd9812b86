"""Work that the service does in the background, as callers see it."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from faceodds.records import Record


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Job(Record):
    state: JobState
    progress: float = Field(examples=[0.4])
    """From 0 to 1. It starts again if the process that ran the job stopped."""
    failure: str | None = Field(examples=[None])
    """Why it failed."""
    created_at: datetime
    finished_at: datetime | None = Field(examples=[None])

    @property
    def is_over(self) -> bool:
        return self.state in (JobState.DONE, JobState.FAILED)
