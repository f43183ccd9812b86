"""How many cores this process may really use, and whether a job has them to itself."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")

_jobs: list[None] = []  # Appending and popping need no lock.


@contextmanager
def counted_as_job() -> Iterator[None]:
    _jobs.append(None)
    try:
        yield
    finally:
        _jobs.pop()


def is_only_job() -> bool:
    return len(_jobs) == 1


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """The cores that it may run on, or its container's CPU quota if that is less."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        try:
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
        except (OSError, ValueError):  # No such group, or a quota of "max".
            continue
        if quota > 0:
            return min(cores, math.ceil(quota / period))
    return cores
