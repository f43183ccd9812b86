"""Which service to call, and with which key."""

import os
from pathlib import Path

from faceodds.client.connection import NO_SERVICE, checked_key
from faceodds.errors import UnauthorizedError, UnavailableError, os_errors_as
from faceodds.process.address import running_address
from faceodds.process.commands import dead_key_file_advice
from faceodds.settings import ENV_PREFIX, Settings


class Location:
    """What the caller gave, else what the environment says, else the service on this machine."""

    def __init__(self, url: str | None, api_key: str | None, data_dir: Path | None) -> None:
        self._settings = Settings.given(data_dir=data_dir)
        configured = self._settings.api_key
        self._key = api_key or (configured.get_secret_value() if configured else None)
        # A data directory named in the call outranks a URL in the environment.
        url = url or (None if data_dir else os.environ.get(f"{ENV_PREFIX}URL"))
        running = running_address(self._settings.address_file)
        self.url = (url or running or self._usual_url()).strip().rstrip("/")
        self.is_own = self.url == running
        self.key_advice = None if self._key else dead_key_file_advice(self._settings)

    def credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {checked_key(self._key or self._key_in_file())}"}

    def _usual_url(self) -> str:
        """Such as a container's. Whoever names a data directory means no other service."""
        if self._key is None or "data_dir" in self._settings.model_fields_set:
            raise self._not_running()
        return f"http://127.0.0.1:{self._settings.port}"

    def _key_in_file(self) -> str:
        """Checked at each request: once the service stops, anybody may take its port."""
        if running_address(self._settings.address_file) != self.url:
            if self.is_own:
                raise self._not_running()
            raise UnauthorizedError(
                "missing_key",
                "No API key was given: set FACEODDS_API_KEY. A data directory's key file is sent "
                "only to the service that runs on it, at the URL which that service printed.",
            )
        file, advice = self._settings.key_file, "Set FACEODDS_API_KEY."
        with os_errors_as(UnauthorizedError, "missing_key", f"Cannot read {file}", advice):
            return file.read_text("ascii", errors="replace")

    def _not_running(self) -> UnavailableError:
        return UnavailableError(
            NO_SERVICE,
            f"No service is running on {self._settings.data_dir}. Start one with `faceodds serve`, "
            "or set FACEODDS_DATA_DIR, or FACEODDS_URL and FACEODDS_API_KEY, for another.",
        )
