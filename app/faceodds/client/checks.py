"""Checks of a gallery for duplicates and misfiled faces. They run in the service's background."""

from faceodds.checks import Check, DuplicateGroup, Misfit
from faceodds.client.jobs import OnProgress, until_done
from faceodds.client.methods import Manner, call, listing
from faceodds.client.plans import Plan, Stream
from faceodds.client.resources import InGallery
from faceodds.defaults import DEFAULT_FALSE_PAIRS


class Checks(InGallery[Manner]):
    @call
    def start(self, max_false_pairs: float = DEFAULT_FALSE_PAIRS) -> Plan[Check]:
        """`max_false_pairs`: how many pairs of different people the whole check may list."""
        fields = {"max_false_pairs": max_false_pairs}
        return self._service.ask(Check, "POST", self._path("checks"), fields)

    @call
    def wait(self, check_id: str, on_progress: OnProgress = None) -> Plan[Check]:
        """Until it is done. `on_progress` is given a share from 0 to 1."""
        return until_done("check", lambda: self._read(check_id), on_progress)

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
