"""The service's log."""

import logging


def configure_logs() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s", level=logging.WARNING)
    logging.getLogger("faceodds").setLevel(logging.INFO)
