"""The service's log: JSON lines, or plain ones on a terminal."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": super().format(record),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def configure_logs() -> None:
    handler = logging.StreamHandler()
    if not sys.stderr.isatty():
        handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], format="%(message)s", level=logging.WARNING)
    logging.captureWarnings(True)
    logging.getLogger("faceodds").setLevel(logging.INFO)
    # Its warnings quote bytes of a malformed upload.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
