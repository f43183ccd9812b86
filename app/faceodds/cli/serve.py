"""`faceodds serve`."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Option

from faceodds.cli.options import MODEL_HELP, DatabaseUrl, DataDir, WeightsDir, load_settings
from faceodds.defaults import (
    DEFAULT_DEVICE,
    DEFAULT_HOST,
    DEFAULT_PORT,
    DEFAULT_QUEUE_SIZE,
    DEFAULT_REQUEST_TIMEOUT,
    DEFAULT_SHUTDOWN_TIMEOUT,
)


def serve(
    host: Annotated[str | None, Option(help="The address.", show_default=DEFAULT_HOST)] = None,
    port: Annotated[
        int | None, Option(help="0 takes a free one.", show_default=str(DEFAULT_PORT))
    ] = None,
    data_dir: DataDir = None,
    model: Annotated[
        str | None,
        Option(
            help=MODEL_HELP,
            show_default="the store's own, else the strongest whose weights can be had",
        ),
    ] = None,
    weights_dir: WeightsDir = None,
    database_url: DatabaseUrl = None,
    workers: Annotated[
        int | None, Option(help="Processes. They share out the cores.", show_default="1")
    ] = None,
    full_precision: Annotated[
        bool | None, Option("--full-precision", help="Run the networks in f32, which is slower.")
    ] = None,
    device: Annotated[
        str | None,
        Option(help="Where OpenVINO runs the networks, such as GPU.", show_default=DEFAULT_DEVICE),
    ] = None,
    queue_size: Annotated[
        int | None,
        Option(help="Requests in progress before a 503.", show_default=str(DEFAULT_QUEUE_SIZE)),
    ] = None,
    request_timeout: Annotated[
        float | None,
        Option(help="Seconds that a request may take.", show_default=str(DEFAULT_REQUEST_TIMEOUT)),
    ] = None,
    shutdown_timeout: Annotated[
        int | None,
        Option(
            help="Seconds left to requests after SIGTERM.",
            show_default=str(DEFAULT_SHUTDOWN_TIMEOUT),
        ),
    ] = None,
    audit_days: Annotated[
        int | None, Option(help="Delete audit entries older than this.", show_default="keep all")
    ] = None,
    root_path: Annotated[
        str | None, Option(help="The prefix, such as /faces, that a proxy takes off each path.")
    ] = None,
    tls_cert: Annotated[Path | None, Option(help="Serve HTTPS with this PEM certificate.")] = None,
    tls_key: Annotated[Path | None, Option(help="The certificate's private key.")] = None,
    cors_origins: Annotated[
        list[str] | None,
        Option(help="Let web pages of these origins call the API. Separate them by commas."),
    ] = None,
) -> None:
    """Run the service. Each option is also FACEODDS_<NAME>, as is FACEODDS_API_KEY."""
    settings = load_settings(**locals())

    gc.disable()  # Importing makes many objects and no garbage.
    from faceodds.api import server

    gc.freeze()
    gc.enable()
    server.serve(settings)
