"""The image's health check: exit 0 if the service in this container is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

port = int(os.environ.get("FACEODDS_PORT") or 8000)
if os.environ.get("FACEODDS_TLS_CERT"):
    # The certificate names the public host, not loopback.
    connection = HTTPSConnection("127.0.0.1", port, context=ssl._create_unverified_context())
else:
    connection = HTTPConnection("127.0.0.1", port)
connection.request("GET", "/health")
sys.exit(connection.getresponse().status != 200)
