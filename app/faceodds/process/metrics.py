"""What one process counts and times. No label of a person ever goes into a metric."""

from contextlib import AbstractContextManager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_STAGES = ("wait", "decode", "detect", "encode", "search", "store")


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.requests = Histogram(
            "faceodds_request_seconds",
            "Time from a request's first byte to its reply.",
            ["method", "route", "status"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self.queue_depth = Gauge(
            "faceodds_queue_depth",
            "Requests in progress.",
            multiprocess_mode="livesum",
            registry=self.registry,
        )
        self.decisions = Counter(
            "faceodds_decisions", "Decisions made.", ["call", "outcome"], registry=self.registry
        )
        stages = Histogram(
            "faceodds_stage_seconds",
            "Time in each stage of a request.",
            ["stage"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self.stages = {name: stages.labels(name) for name in _STAGES}

    def timing(self, stage: str) -> AbstractContextManager[object]:
        return self.stages[stage].time()

    def decided(self, call: str, *, matched: bool) -> None:
        self.decisions.labels(call, "match" if matched else "no_match").inc()
