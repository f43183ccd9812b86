"""Every other call and command, with both models, so that the worst stands out."""

import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks.load import request_bytes, time_each
from benchmarks.photos import filled_server
from benchmarks.workload import Workload
from faceodds import Client
from tests.support.server import Server, run_faceodds


def other_calls(work: Workload) -> None:
    for model, options in (("sface", work.sface_options), ("builtin", ["--model=builtin"])):
        empty = Server(work.scratch / f"empty-{model}", *options)
        starts = []
        for _ in range(3):
            starts.append(_seconds(empty.start))
            empty.stop()
        print(f"{model}, empty service, start to ready: {statistics.median(starts):.2f} s")
        with filled_server(work, model, *options) as server:
            for call in ("detect", "embed", "identify", "verify", "compare"):
                small, large = (
                    _call_ms(server, call, photos)
                    for photos in (work.small(20), work.twelve_megapixel)
                )
                print(f"{model}, {call}: {small:.1f} ms at 250 px, {large:.0f} ms at 12 megapixels")


def commands(work: Workload) -> None:
    with filled_server(work, "sface") as server:
        person = _somebody(server)
        photo, saved = work.scratch / "photo.jpg", work.scratch / "saved"
        photo.write_bytes(work.gallery[person])
        with Client(server.url, server.key) as client:
            seconds = statistics.median(
                _seconds(partial(client.identify, photo)) for _ in range(30)
            )
        print(f"Client.identify: {seconds * 1000:.1f} ms")
        for arguments in (
            ["--help"],
            ["identify", photo],
            ["verify", person, photo],
            ["compare", photo, photo],
            ["enroll", "--face=central", "--person", person, photo],
            ["people", "list"],
            ["galleries", "list"],
            ["duplicates"],
            ["keys", "list"],
            ["backup", saved],
            ["export", saved],
        ):
            times = []
            for _ in range(3):
                saved.unlink(missing_ok=True)
                times.append(_seconds(partial(_run, server, arguments)))
            print(f"faceodds {arguments[0]}: {statistics.median(times):.2f} s")


def _run(server: Server, arguments: list[object]) -> None:
    run = run_faceodds(*arguments, env={"FACEODDS_DATA_DIR": server.data_dir})
    if run.returncode > 1:  # 1 is a clean "no".
        raise RuntimeError(run.stderr)


def _call_ms(server: Server, call: str, photos: list[bytes]) -> float:
    data = {"face": "central"} | ({"person": _somebody(server)} if call == "verify" else {})
    names = ("image", "other") if call == "compare" else ("image",)
    with_face = [photo for photo in photos if server.ask("detect", photo)["faces"]]
    requests = [
        request_bytes("POST", f"/v1/{call}", server.key, data=data, files=dict.fromkeys(names, p))
        for p in with_face
    ]
    return time_each(server.port, requests)[0]


def _somebody(server: Server) -> str:
    return server.http.get("/v1/galleries/default/people?limit=1").json()["items"][0]["person"]


def _seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
