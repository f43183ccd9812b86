"""Checks of a gallery for duplicates and misfiled faces. They run in the service's background."""

import time
from collections.abc import Callable, Iterator

from faceodds.checks import Check, CheckState, DuplicateGroup, Misfit
from faceodds.client.resources import InGallery
from faceodds.defaults import DEFAULT_FALSE_PAIRS
from faceodds.errors import FaceoddsError

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class Checks(InGallery):
    def start(self, max_false_pairs: float = DEFAULT_FALSE_PAIRS) -> Check:
        """`max_false_pairs`: how many pairs of different people the whole check may list."""
        fields = {"max_false_pairs": max_false_pairs}
        return self._service.ask(Check, "POST", self._path("checks"), fields)

    def wait(self, check_id: str, on_progress: Callable[[float], None] | None = None) -> Check:
        """Until it is done. `on_progress` is given a share from 0 to 1."""
        pause = _FIRST_PAUSE
        while not (check := self.get(check_id)).is_over:
            if on_progress:
                on_progress(check.progress)
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        if check.state is CheckState.FAILED:
            raise FaceoddsError("check_failed", f"The check failed: {check.failure}")
        return check

    def list(self) -> Iterator[Check]:
        """Newest first."""
        return self._service.pages(Check, self._path("checks"))

    def get(self, check_id: str) -> Check:
        return self._service.ask(Check, "GET", self._path("checks", check_id))

    def duplicates(self, check_id: str) -> Iterator[DuplicateGroup]:
        """Surest first."""
        return self._service.pages(DuplicateGroup, self._path("checks", check_id, "duplicates"))

    def misfits(self, check_id: str) -> Iterator[Misfit]:
        return self._service.pages(Misfit, self._path("checks", check_id, "misfits"))

    def delete(self, check_id: str) -> None:
        """Stop it, or forget its findings."""
        self._service.send("DELETE", self._path("checks", check_id))
