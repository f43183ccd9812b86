"""Waiting for work that the service does in the background."""

from collections.abc import Callable
from typing import TypeVar

from faceodds.client.plans import Pause, Plan
from faceodds.errors import FaceoddsError
from faceodds.jobs import Job, JobState

SomeJob = TypeVar("SomeJob", bound=Job)
OnProgress = Callable[[float], None] | None

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


def until_done(
    kind: str, read: Callable[[], Plan[SomeJob]], on_progress: OnProgress
) -> Plan[SomeJob]:
    pause = _FIRST_PAUSE
    while not (job := (yield from read())).is_over:
        if on_progress:
            on_progress(job.progress)
        yield Pause(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    if job.state is JobState.FAILED:
        raise FaceoddsError(f"{kind}_failed", f"The {kind} failed: {job.failure}")
    return job
