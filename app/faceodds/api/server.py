"""Start-up: settle the store, the model and the key once, then serve in one process or several."""

import gc
import os
import socket
import ssl
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import partial

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits
from uvicorn.supervisors import Multiprocess

from faceodds.access.first_key import ensure_admin_key
from faceodds.api.app import create_app
from faceodds.api.banner import announce
from faceodds.api.connections import BoundedConnection
from faceodds.api.logs import configure_logs
from faceodds.api.routes.metrics import SHARED_FOLDER_VARIABLE
from faceodds.archive.leave_fallback import model_to_serve
from faceodds.engine.models import ModelSource, adopt_model, note_choice, read_model
from faceodds.engine.service import open_pipeline, open_service
from faceodds.errors import SetupError
from faceodds.faces.runtime.core import check_device
from faceodds.index.fast_scan import check_fast_scan
from faceodds.process.address import published_address
from faceodds.process.cores import usable_cores
from faceodds.process.signals import end_with_parent
from faceodds.settings import Settings
from faceodds.store.database import Database, open_database

_CHOSEN_MODEL = "FACEODDS_CHOSEN_MODEL"  # from the parent to its worker processes


def serve(settings: Settings) -> None:
    configure_logs()
    _check_tls(settings)
    check_fast_scan()
    check_device(settings.device)
    with _bind(settings) as listener, ExitStack() as held:
        database = open_database(settings)
        source = model_to_serve(settings, database)
        app: FastAPI | str
        if settings.workers == 1:
            app = _load_app(settings, database, source)
        else:
            app = f"{__name__}:worker_app"
            # What would stop every worker is said here, once and clearly. They then find
            # the networks compiled.
            open_pipeline(settings, source, _threads_of(settings))
            adopt_model(database, source)
            note_choice(database, settings)
        key = None if settings.api_key else ensure_admin_key(database, settings.key_file)
        url = _url(settings, listener)
        held.enter_context(published_address(settings.address_file, url))
        listener.listen(2048)
        announce(settings, database, source, url, key)
        config = uvicorn.Config(
            app,
            factory=settings.workers > 1,
            workers=settings.workers,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            root_path=settings.root_path,
            log_config=None,
            access_log=False,  # It would log whole URLs, which may hold labels.
            # Longer than proxies keep an idle connection, so that they are the ones to close it.
            timeout_keep_alive=75,
            http=partial(BoundedConnection, shutdown_seconds=settings.shutdown_timeout),  # type: ignore[arg-type]
            # Requests get a moment more, to notice that their connections have been cut.
            timeout_graceful_shutdown=settings.shutdown_timeout + 2,
            server_header=False,
            ws="none",
            timeout_worker_healthcheck=60,
        )
        if settings.workers == 1:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
            return
        with tempfile.TemporaryDirectory(prefix="faceodds-metrics-") as folder:
            shared = {_CHOSEN_MODEL: source.reference, SHARED_FOLDER_VARIABLE: folder}
            os.environ.update(settings.as_environment() | shared)
            Multiprocess(config, sockets=[listener]).run()


def worker_app() -> FastAPI:
    configure_logs()
    end_with_parent()
    settings = Settings()
    return _load_app(settings, open_database(settings), read_model(os.environ[_CHOSEN_MODEL]))


def _threads_of(settings: Settings) -> int:
    return -(-usable_cores() // settings.workers)


def _load_app(settings: Settings, database: Database, source: ModelSource) -> FastAPI:
    threads = _threads_of(settings)
    gc.disable()  # Loading makes millions of rows and no cycles: collecting costs it a sixth.
    app = create_app(open_service(settings, database, source, threads), settings, threads)
    # Requests are the unit of parallel work; libraries' own threads would only fight over cores.
    threadpool_limits(1)
    # A thread back from inference should not wait the default 5 ms for the interpreter.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    gc.enable()
    return app


def _check_tls(settings: Settings) -> None:
    if settings.tls_cert is None and settings.tls_key is None:
        return
    if settings.tls_cert is None:
        raise SetupError("bad_tls", "--tls-key needs --tls-cert.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key)
    except OSError as error:
        raise SetupError(
            "bad_tls", f"Cannot load the TLS certificate and its key, both as PEM: {error}"
        ) from error


def _bind(settings: Settings) -> socket.socket:
    """Takes the port before the slow steps. Connections are refused until it listens."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    # Naming the protocol is what makes asyncio turn Nagle's algorithm off.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if sys.platform != "win32":  # There it would take a port that is in use.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise SetupError(
            "cannot_listen",
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}.",
        ) from error
    return listener


def _url(settings: Settings, listener: socket.socket) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    scheme = "https" if settings.tls_cert else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
