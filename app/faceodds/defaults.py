"""The defaults that the service, the client and the commands share.

It imports nothing heavy, since `--help` shows them.
"""

from typing import Literal

DEFAULT_GALLERY = "default"
DEFAULT_MEASURE = "optimal"
DEFAULT_CANDIDATES = 5
DEFAULT_FALSE_PAIRS = 1.0
DEFAULT_PARALLEL = 4  # batches that a client has under way
DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
DEFAULT_QUEUE_SIZE = 256
DEFAULT_REQUEST_TIMEOUT, DEFAULT_SHUTDOWN_TIMEOUT = 600, 20  # seconds

# Which faces of a photo a call may ask for.
OneFace = Literal["only", "largest", "central"]
SomeFaces = Literal["all", "largest", "central"]
NamedFace = Literal["central", "largest"]
