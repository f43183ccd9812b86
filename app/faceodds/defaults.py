"""The defaults that the service, the client and the commands share.

It imports nothing heavy, since `--help` shows them.
"""

from typing import Literal

DEFAULT_GALLERY = "default"
DEFAULT_MEASURE = "optimal"
DEFAULT_CANDIDATES = 5
DEFAULT_FALSE_PAIRS = 1.0
SHORT_ID_LENGTH = 8  # of ids in tables and in the names of folders
DEFAULT_PARALLEL = 4  # batches that a client has under way
DEFAULT_DEVICE = "CPU"  # as OpenVINO names it
DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
DEFAULT_QUEUE_SIZE = 256
DEFAULT_REQUEST_TIMEOUT, DEFAULT_SHUTDOWN_TIMEOUT = 600, 20  # seconds

# A service that runs on the fallback marks its replies with this header.
FALLBACK_HEADER = "Faceodds-Fallback"
FALLBACK_COST = (
    "The weaker builtin model is in use, not sface: on news photos it misses about four enrolled "
    "people in five."
)
FALLBACK_NOTICE = (
    f"{FALLBACK_COST} To upgrade, follow the service's start-up log, or open the console's Model "
    "page with an admin key."
)

# Which faces of a photo a call may ask for.
OneFace = Literal["only", "largest", "central"]
SomeFaces = Literal["all", "largest", "central"]
NamedFace = Literal["central", "largest"]
