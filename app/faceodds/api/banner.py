"""What start-up says. A terminal gets lines to paste; a log never gets the key."""

import logging
import sys

from faceodds.engine.fallback import fallback_of
from faceodds.engine.models import ModelSource
from faceodds.settings import Settings
from faceodds.store.database import Database

logger = logging.getLogger(__name__)


def announce(
    settings: Settings, database: Database, source: ModelSource, url: str, key: str | None
) -> None:
    """`key` is the one in the key file, if that one is live."""
    logger.info("Serving the %s model at %s", source.model.name, url)
    if fallback := fallback_of(settings, database, source):
        logger.warning("%s", fallback.instructions())
    if settings.api_key:
        logger.info("The API key is the one in FACEODDS_API_KEY.")
    elif key:
        logger.info("The API key is in %s", settings.key_file)
    else:
        logger.info("Use one of the store's keys, or make one with `faceodds keys create`.")
    if sys.stdout.isatty():
        # A fragment never reaches a server or its log.
        print(f"\nConsole:  {url}/{f'#key={key}' if key else ''}")
        print(f"API docs: {url}/docs")
        bearer = key or "$FACEODDS_API_KEY"
        print(f'Try it:   curl -H "Authorization: Bearer {bearer}" {url}/v1/model\n')
