"""`faceodds watch`."""

import os
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.options import DataDir, WeightsDir, load_settings
from faceodds.cli.remote import GalleryOption, MaxRate, Measure, Url, connect
from faceodds.cli.text import counted, warn
from faceodds.defaults import DEFAULT_GALLERY, DEFAULT_MEASURE
from faceodds.errors import SetupError

if TYPE_CHECKING:
    from faceodds.client import options
    from faceodds.video.boxes import Region
    from faceodds.video.events import Sink

_EXTRA = {"av": "av", "paho": "paho-mqtt"}


def watch(
    source: Annotated[
        str,
        typer.Argument(
            envvar="FACEODDS_SOURCE",
            help="A video file, an rtsp:// or http:// address, or a camera's number, such as 0.",
        ),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each event.")
    ] = False,
    name: Annotated[
        str | None,
        typer.Option(help="What events call the source.", show_default="its path or its host"),
    ] = None,
    webhook: Annotated[
        str | None, typer.Option(envvar="FACEODDS_WEBHOOK", help="A URL to post each event to.")
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(envvar="FACEODDS_MQTT", help="A broker, as mqtt://user:password@host."),
    ] = None,
    discovery_prefix: Annotated[
        str, typer.Option(help="Where Home Assistant listens for new devices.")
    ] = "homeassistant",
    snapshots: Annotated[
        bool, typer.Option("--snapshots", help="Send the face's picture with webhooks and MQTT.")
    ] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Store each visit as a sighting.")] = False,
    gap: Annotated[
        float, typer.Option(min=0, max=3600, help="Seconds out of sight that end a visit.")
    ] = 2,
    region: Annotated[
        str, typer.Option(help="Watch only this part: left,top,right,bottom in per cent.")
    ] = "0,0,100,100",
    min_face_size: Annotated[
        int, typer.Option(min=0, help="Pass over smaller faces, in pixels.")
    ] = 0,
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Take any TLS certificate from the stream.")
    ] = False,
    measure: Measure = DEFAULT_MEASURE,
    max_false_match_rate: MaxRate = None,
    weights_dir: WeightsDir = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Report each visit in a video file, a stream or a camera. There is no liveness check."""
    _require("av", *(["paho"] if mqtt else []))
    from faceodds.calls import Scoring
    from faceodds.cli.visits import Terminal
    from faceodds.video.local_model import load_local_model
    from faceodds.video.lookout import Lookout
    from faceodds.video.source import parse_source
    from faceodds.video.tracker import Tracker
    from faceodds.video.watcher import Watcher

    watched, part = parse_source(source, insecure=insecure), _region(region)
    name = name or watched.name
    scoring: options.Scoring = {"measure": measure, "max_false_match_rate": max_false_match_rate}
    Scoring.parse(scoring)
    settings = load_settings(data_dir=data_dir, weights_dir=weights_dir)
    terminal, lost = Terminal(as_json), list[int]()
    with ExitStack() as stack:
        client = stack.enter_context(connect(gallery, url, data_dir))
        client.galleries.get(gallery)
        described = client.model()
        # Now, and not when the first visitor comes.
        if measure not in (measures := [one.name for one in described.measures]):
            raise typer.BadParameter(f"--measure must be one of {', '.join(measures)}.")
        sinks: list[Sink] = [terminal]

        def add(sink: "Sink") -> None:
            sinks.append(sink)
            stack.callback(lambda: lost.append(sink.close()))

        if keep:
            from faceodds.video.keeper import Keeper

            add(Keeper(client, scoring, warn))
        if webhook:
            from faceodds.video.webhook import SECRET_VARIABLE, Webhook, kept_secret

            secret = os.environ.get(SECRET_VARIABLE) or kept_secret(settings.data_dir, warn)
            add(Webhook(webhook, secret, warn, snapshots=snapshots))
        if mqtt:
            from faceodds.video.home_assistant import Camera
            from faceodds.video.mqtt import Broker

            add(Broker(mqtt, Camera(name, discovery_prefix, snapshots), warn))
        model, pipeline = load_local_model(settings, described.encoder, warn)
        watcher = Watcher(
            client,
            scoring,
            Lookout(pipeline, part, min_face_size),
            Tracker(model, gap),
            sinks,
            name,
            warn,
        )
        lost.append(watcher.watch(watched))
    if not as_json:
        warn(terminal.summary)
    if sum(lost):
        warn(f"{counted(sum(lost), 'event')} could not be delivered.")
        raise typer.Exit(exit_codes.PARTLY_DONE)


def _region(text: str) -> "Region":
    from faceodds.video.boxes import Region

    try:
        left, top, right, bottom = (float(edge) / 100 for edge in text.split(","))
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return Region(left, top, right, bottom)
    except ValueError:
        pass
    raise typer.BadParameter("--region is left,top,right,bottom in per cent, as in 25,0,75,100.")


def _require(*modules: str) -> None:
    from faceodds.process.commands import python_command

    if lacking := [_EXTRA[module] for module in modules if find_spec(module) is None]:
        install = python_command("pip", "install", *lacking)
        raise SetupError("missing_extra", f"This needs the video extra. Install it with: {install}")
