"""Settings: each comes from an option or from the variable `FACEODDS_<NAME>`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, StringConstraints, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from faceodds.defaults import (
    DEFAULT_DEVICE,
    DEFAULT_HOST,
    DEFAULT_PORT,
    DEFAULT_QUEUE_SIZE,
    DEFAULT_REQUEST_TIMEOUT,
    DEFAULT_SHUTDOWN_TIMEOUT,
)
from faceodds.errors import invalid_fields

ENV_PREFIX = "FACEODDS_"


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "faceodds"


def _as_browsers_send(origin: str) -> str:
    found = re.fullmatch(r"([a-z][\w+.-]*)://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", origin.lower())
    if found is None:
        raise ValueError("each must look like https://app.example.org, with no path or wildcard")
    scheme, host, port = found.groups("")
    is_implied = (scheme, port) in (("http", ":80"), ("https", ":443"))
    return f"{scheme}://{host}{'' if is_implied else port}"


def _as_text(value: object) -> str:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return ",".join(value) if isinstance(value, list) else str(value)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: str = DEFAULT_HOST
    port: int = Field(default=DEFAULT_PORT, ge=0, le=65535)
    data_dir: Path = Field(default_factory=_default_data_dir)
    model: str | None = None
    weights_dir: Path | None = None
    database_url: SecretStr | None = None
    workers: int = Field(default=1, ge=1)
    full_precision: bool = False
    device: Annotated[str, StringConstraints(to_upper=True)] = DEFAULT_DEVICE
    queue_size: int = Field(default=DEFAULT_QUEUE_SIZE, ge=1)
    request_timeout: float = Field(default=DEFAULT_REQUEST_TIMEOUT, gt=0, le=1e6)
    shutdown_timeout: int = Field(default=DEFAULT_SHUTDOWN_TIMEOUT, ge=0, le=1_000_000)
    audit_days: int | None = Field(default=None, ge=1, le=100_000)
    api_key: SecretStr | None = None
    root_path: str = Field(default="", pattern=r"^(/[\w.~-]+)*$")
    tls_cert: Path | None = None
    tls_key: Path | None = None
    cors_origins: Annotated[list[str], NoDecode] = []

    @field_validator("data_dir", "weights_dir", "tls_cert", "tls_key")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("port", mode="before")
    @classmethod
    def _not_a_service_link(cls, port: object) -> object:
        """Kubernetes sets FACEODDS_PORT=tcp://... in every pod beside a Service of our name."""
        return DEFAULT_PORT if str(port).startswith("tcp://") else port

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _listed(cls, origins: str | Sequence[str]) -> list[str]:
        text = origins if isinstance(origins, str) else ",".join(origins)
        return [_as_browsers_send(origin) for origin in text.replace(",", " ").split()]

    @classmethod
    def given(cls, **options: Any) -> Self:
        """None leaves the choice to the variable."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            raise invalid_fields(error.errors()) from None

    @property
    def key_file(self) -> Path:
        return self.data_dir / "api-key"

    @property
    def kept_weights(self) -> Path:
        return self.data_dir / "weights"

    @property
    def saved_networks(self) -> Path:
        return self.data_dir / "networks"

    @property
    def address_file(self) -> Path:
        """Where `serve` notes its URL for the other commands."""
        return self.data_dir / "address"

    def as_environment(self) -> dict[str, str]:
        """The variables that give a worker process these same settings."""
        return {
            ENV_PREFIX + name.upper(): _as_text(value) for name, value in self if value is not None
        }
