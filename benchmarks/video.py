"""`faceodds watch` against a real service. Linux only; keep the machine idle.

python -m benchmarks.video DATA [--only PART]...        (DATA holds videos/)
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import av
import cv2
import numpy as np
import typer

from faceodds import Client
from tests.support.server import Server, clean_environment
from tests.support.videos import backdrop, camera

FULL_HD, RATE, BITS_A_SECOND = (1920, 1080), 25, 6_000_000
NOISE = 3  # grey levels


@dataclass(frozen=True)
class Bench:
    videos: Path
    server: Server
    scratch: Path

    @property
    def signers(self):
        people = sorted((self.videos / "signers").iterdir())
        return {person.name: sorted(person.iterdir()) for person in people}

    @contextmanager
    def watching(self, source):
        command = [sys.executable, "-m", "faceodds", "watch", "--json", str(source)]
        env = clean_environment(FACEODDS_DATA_DIR=self.server.data_dir)
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.terminate()

    def events(self, source):
        with self.watching(source) as process:
            return [json.loads(line) for line in process.stdout]

    def film(self, name, size, rate, seconds, busy_seconds, times):
        """A noisy scene, in which the signers take turns for the first `busy_seconds`.

        It is H.264 with no B-frames, as cameras send it, and is repeated so many `times`.
        """
        clips = itertools.cycle(clips[-1] for clips in self.signers.values())
        people = itertools.chain.from_iterable(_pictures(clip, rate) for clip in clips)
        rng, (width, height) = np.random.default_rng(0), size
        grain = rng.normal(0, NOISE, (2 * height, width, 1)).astype(np.int16).repeat(3, axis=2)
        once, path = self.scratch / f"once-{name}", self.scratch / name
        with av.open(once, "w") as container:
            stream = container.add_stream("libx264", rate, {"preset": "superfast", "bf": "0"})
            stream.width, stream.height, stream.gop_size = width, height, 2 * rate
            stream.bit_rate = BITS_A_SECOND * width * height // np.prod(FULL_HD)
            for number in range(seconds * rate):
                pixels = backdrop(size).copy()
                if number < busy_seconds * rate:
                    pixels[:, : height * 4 // 3] = cv2.resize(
                        next(people), (height * 4 // 3, height)
                    )
                noise = grain[rng.integers(height) :][:height]
                pixels = cv2.add(pixels, noise, dtype=cv2.CV_8U)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode())
        _repeat(once, path, seconds, times)
        return path


def _pictures(clip, rate):
    with av.open(clip) as container:
        frames = list(container.decode(video=0))
    places = np.arange(0, len(frames), len(frames) / frames[-1].time / rate).astype(int)
    return [frames[place].to_ndarray(format="rgb24") for place in places]


def _repeat(once, path, seconds, times):
    with av.open(path, "w") as output:
        for turn in range(times):
            with av.open(once) as container:
                if not turn:
                    stream = output.add_stream_from_template(container.streams.video[0])
                for packet in container.demux():
                    if packet.size:
                        packet.pts += int(turn * seconds / packet.time_base)
                        packet.dts, packet.stream = packet.pts, stream
                        output.mux(packet)


def _processor_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _resident_megabytes(process):
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def clips(bench):
    """Each signer is enrolled from the first frame of their first clip."""
    others = [clip for own in bench.signers.values() for clip in own[1:]]
    for clip in [*others, bench.videos / "bottle-detection.mp4"]:
        told = [event["person"] or event["event"] for event in bench.events(clip)]
        print(f"{clip.relative_to(bench.videos)}: {told}", flush=True)


def file(bench):
    seconds, times = 18, 4
    video = bench.film("file.mp4", FULL_HD, RATE, seconds, seconds // 3, times)
    service, began = _processor_seconds(bench.server.process), os.times()
    events, ended = bench.events(video), os.times()
    service = _processor_seconds(bench.server.process) - service
    own, length = sum(ended[2:4]) - sum(began[2:4]), seconds * times
    print(
        f"{length} s of 1080p at {RATE} fps, a third with people: {len(events)} visits, "
        f"{sum(event['event'] == 'known' for event in events)} known. With start-up, "
        f"{length / (ended.elapsed - began.elapsed):.1f} x real time. "
        f"Processor: watch {own:.1f} s, the service {service:.1f} s."
    )


def idle(bench):
    seconds, times, warm_up, measured = 4, 15, 5, 20
    content = bench.film("idle.ts", FULL_HD, RATE, seconds, 0, times).read_bytes()
    piece, playing = len(content) // (seconds * times * RATE), []

    def in_real_time(_camera):
        playing.append(began := time.monotonic())
        for number, start in enumerate(range(0, len(content), piece)):
            time.sleep(max(began + number / RATE - time.monotonic(), 0))
            yield content[start : start + piece]

    with camera(in_real_time, "video/mp2t") as door, bench.watching(door.url) as process:
        while not playing and process.poll() is None:
            time.sleep(0.1)
        time.sleep(warm_up)
        both = process, bench.server.process
        before = sum(map(_processor_seconds, both))
        time.sleep(measured)
        share = (sum(map(_processor_seconds, both)) - before) / measured
        print(
            f"An empty live scene, 1080p at {RATE} fps: {share:.0%} of a core, with the service. "
            f"watch holds {_resident_megabytes(process):.0f} MB."
        )


def memory(bench):
    video = bench.film("hour.mp4", (640, 360), 5, 60, 6, 60)
    with bench.watching(video) as process:
        readings = [
            (json.loads(line)["start"], _resident_megabytes(process)) for line in process.stdout
        ]
    print(f"An hour at 640 x 360, with {len(readings)} visits. watch holds, in MB:")
    for minute in (1, 5, 15, 30, 45, 58):
        print(f"  minute {minute}: {next(mb for at, mb in readings if at >= minute * 60):.0f}")


PARTS = {"clips": clips, "file": file, "idle": idle, "memory": memory}


def main(
    data: Path,
    weights_dir: Path | None = None,
    only: Annotated[list[str] | None, typer.Option(help=f"Any of {', '.join(PARTS)}.")] = None,
) -> None:
    options = ["--model", "sface", *(["--weights-dir", weights_dir] if weights_dir else [])]
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data"), *options) as server:
        bench = Bench(data / "videos", server, Path(folder))
        with Client(server.url, server.key) as client:
            for person, (clip, *_) in bench.signers.items():
                with av.open(clip) as container:
                    first = next(container.decode(video=0))
                    client.enroll(person, first.to_image(), face="largest")
        for part in only or PARTS:
            print(f"\n== {part}", flush=True)
            PARTS[part](bench)


if __name__ == "__main__":
    typer.run(main)
