"""Checks of a gallery for duplicates and misfiled faces. They run in the service's background."""

from collections.abc import Callable

from faceodds.checks import Check, CheckState, DuplicateGroup, Misfit
from faceodds.client.methods import Manner, call, listing
from faceodds.client.plans import Pause, Plan, Stream
from faceodds.client.resources import InGallery
from faceodds.defaults import DEFAULT_FALSE_PAIRS
from faceodds.errors import FaceoddsError

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class Checks(InGallery[Manner]):
    @call
    def start(self, max_false_pairs: float = DEFAULT_FALSE_PAIRS) -> Plan[Check]:
        """`max_false_pairs`: how many pairs of different people the whole check may list."""
        fields = {"max_false_pairs": max_false_pairs}
        return self._service.ask(Check, "POST", self._path("checks"), fields)

    @call
    def wait(
        self, check_id: str, on_progress: Callable[[float], None] | None = None
    ) -> Plan[Check]:
        """Until it is done. `on_progress` is given a share from 0 to 1."""
        pause = _FIRST_PAUSE
        while not (check := (yield from self._read(check_id))).is_over:
            if on_progress:
                on_progress(check.progress)
            yield Pause(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        if check.state is CheckState.FAILED:
            raise FaceoddsError("check_failed", f"The check failed: {check.failure}")
        return check

    @listing
    def list(self) -> Stream[Check]:
        """Newest first."""
        return self._service.pages(Check, self._path("checks"))

    @call
    def get(self, check_id: str) -> Plan[Check]:
        return self._read(check_id)

    @listing
    def duplicates(self, check_id: str) -> Stream[DuplicateGroup]:
        """Surest first."""
        return self._service.pages(DuplicateGroup, self._path("checks", check_id, "duplicates"))

    @listing
    def misfits(self, check_id: str) -> Stream[Misfit]:
        return self._service.pages(Misfit, self._path("checks", check_id, "misfits"))

    @call
    def delete(self, check_id: str) -> Plan[None]:
        """Stop it, or forget its findings."""
        return self._service.do("DELETE", self._path("checks", check_id))

    def _read(self, check_id: str) -> Plan[Check]:
        return self._service.ask(Check, "GET", self._path("checks", check_id))
