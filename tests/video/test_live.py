import json
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import pairwise

import av
import numpy as np
import pytest

from faceodds.video.decoding import Video
from faceodds.video.feed import LiveFeed
from faceodds.video.source import parse_source
from tests.support.broker import Mosquitto, needs_mosquitto, wait_until
from tests.support.listener import listener
from tests.support.server import Server, clean_environment
from tests.support.videos import Walk, camera, write_video
from tests.video.conftest import ENROLLED


class Watch:
    def __init__(self, folder):
        self.out, self.err = folder / "out", folder / "err"

    @property
    def events(self):
        return [json.loads(line) for line in self.out.read_text().split("\n")[:-1]]

    def wait_for(self, *kinds):
        wait_until(lambda: len(self.events) >= len(kinds) or self.process.poll() is not None)
        assert [event["event"] for event in self.events] == list(kinds), self.err.read_text()

    def wait_to_hear(self, words):
        wait_until(lambda: words in self.err.read_text())


@contextmanager
def watching(folder, server, *arguments, as_json=True):
    watch = Watch(folder)
    command = [sys.executable, "-m", "faceodds", "watch", *map(str, arguments)]
    command += ["--json"] if as_json else []
    env = clean_environment(FACEODDS_DATA_DIR=server.data_dir, FACEODDS_WEBHOOK_SECRET="secret")
    with watch.out.open("w") as out, watch.err.open("w") as err:
        watch.process = subprocess.Popen(command, env=env, stdout=out, stderr=err)
    try:
        watch.wait_to_hear("Watching")
        yield watch
    finally:
        watch.process.kill()
        watch.process.wait()


@needs_mosquitto
@pytest.mark.thorough
def test_a_doorbells_day(server, club, portraits, tmp_path):
    """The camera and the broker each drop and return, and the watch is stopped mid-visit."""
    broker, status = Mosquitto(tmp_path), "faceodds/door/status"
    with camera() as door, listener(lambda request: (200, b"")) as hook:
        options = ["--gallery", club.gallery, "--name", "door", "--webhook", hook.url]
        broker.__enter__()
        try:
            with watching(tmp_path, server, door.url, *options, "--mqtt", broker.url) as watch:
                with broker.subscriber() as heard:
                    door.showing = [portraits[1][1]]
                    watch.wait_for("arrived")
                    wait_until(lambda: heard["faceodds/door/present"][-1] == b"ON")
                    door.is_up = False
                    watch.wait_for("arrived", "known")
                    wait_until(lambda: heard[status][-1] == b"offline")
                broker.__exit__()
                broker.__enter__()
                with broker.subscriber() as heard:
                    door.showing, door.is_up = [portraits[ENROLLED][0]], True
                    watch.wait_for("arrived", "known", "waiting")
                    wait_until(lambda: heard.get(status, [])[-1:] == [b"online"])
                    watch.process.send_signal(signal.SIGTERM)
                    assert watch.process.wait(60) == 0
                    wait_until(lambda: heard[status][-1] == b"offline")
        finally:
            broker.__exit__()
    watch.wait_for("arrived", "known", "waiting", "unknown")
    arrived, known, *_ = watch.events
    assert (arrived["person"], arrived["visit_id"]) == (known["person"], known["visit_id"])
    assert known["person"] == "1"
    assert [event["first"] for event in watch.events] == [True, False, True, False]
    assert [json.loads(request.body) for request in hook.requests] == watch.events
    assert json.loads(heard["faceodds/door/event"][-1])["event"] == "unknown"
    assert "homeassistant/event/faceodds_door/visit/config" in heard
    assert "is back" in watch.err.read_text()
    assert door.password not in watch.err.read_text() + watch.out.read_text() + str(heard)


@pytest.mark.thorough
def test_a_visit_while_the_service_is_away_is_reported_later(portraits, weights_dir, tmp_path):
    with Server(tmp_path / "data", "--weights-dir", weights_dir) as own, camera() as door:
        own.ask("enroll", portraits[1][0], person="Ada")
        with watching(tmp_path, own, door.url) as watch:
            own.stop()
            door.showing = [portraits[1][1]]
            watch.wait_to_hear("No service")
            door.showing = []
            watch.wait_to_hear("Trying again")
            own.start()
            watch.wait_for("known")
    assert (watch.events[0]["person"], watch.events[0]["source"]) == ("Ada", door.origin)


@pytest.mark.thorough
def test_a_slow_reader_gets_new_frames_and_not_a_backlog():
    with camera() as door:
        source = parse_source(door.url)
        with closing(LiveFeed(source, Video(source), print, lambda is_up: None)) as feed:
            frames = iter(feed)
            first = next(frames)
            time.sleep(2)
            assert next(frames).time > first.time + 1


@contextmanager
def live_playlist(folder, walks, seconds):
    """Live HLS in segments of four seconds. Each reading of the playlist has one more."""
    write_video(folder / "all.m3u8", walks, seconds, hls_time="4", hls_list_size="0")
    segments, listed = sorted(folder.glob("*.ts")), []

    def reply(request):
        if request.path.endswith(".ts"):
            return 200, (folder / request.path[1:]).read_bytes()
        listed[:] = segments[: len(listed) + 1]
        lines = "".join(f"#EXTINF:4,\n{segment.name}\n" for segment in listed)
        return 200, f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-MEDIA-SEQUENCE:0\n{lines}".encode()

    with listener(reply) as host:
        yield f"{host.url}/live.m3u8"


@pytest.mark.thorough
def test_everybody_in_live_hls_is_reported_with_their_own_times(server, club, portraits, tmp_path):
    walks = [Walk(portraits[n][1], 3.5 * n - 3, 3.5 * n - 1.5) for n in (1, 2, 3)]
    with (
        live_playlist(tmp_path, walks, 12) as url,
        watching(tmp_path, server, url, "--gallery", club.gallery) as watch,
    ):
        wait_until(lambda: sum(event["event"] == "known" for event in watch.events) == 3)
    visits = [event for event in watch.events if event["event"] != "arrived"]
    assert [visit["person"] for visit in visits] == ["1", "2", "3"]
    for visit, walk in zip(visits, walks, strict=True):
        assert (visit["start"], visit["end"]) == pytest.approx((walk.start, walk.end), abs=0.9)


def test_a_burst_keeps_its_frames_and_their_spacing(tmp_path):
    with live_playlist(tmp_path, [], 4) as url:
        source, times = parse_source(url), []
        with closing(LiveFeed(source, Video(source), print, lambda is_up: None)) as feed:
            for _, frame in zip(range(18), feed, strict=False):
                times.append(frame.time)
                time.sleep(0.01)
    assert max(later - earlier for earlier, later in pairwise(times)) < 0.21
    assert times[-1] - times[0] > 3


def test_mjpeg_is_timed_by_its_arrival():
    with camera() as door, Video(parse_source(door.url)) as video:
        assert not video.has_clock


@pytest.mark.thorough
def test_a_picture_that_stops_while_the_sound_goes_on_is_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr("faceodds.video.decoding._SILENCE_SECONDS", 1)
    with av.open(str(path := tmp_path / "door.ts"), "w") as container:
        picture = container.add_stream("libx264", 10, options={"tune": "zerolatency"})
        picture.width = picture.height = 64
        sound = container.add_stream("mp2", 32000, layout="mono")
        for tenth in range(600):
            if tenth < 20:
                black = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8), "rgb24")
                container.mux(picture.encode(black))
            quiet = av.AudioFrame.from_ndarray(np.zeros((1, 3200), np.int16), "s16", "mono")
            quiet.sample_rate, quiet.pts = 32000, 3200 * tenth
            container.mux(sound.encode(quiet))

    def chunks(_):
        with path.open("rb") as file:
            while chunk := file.read(path.stat().st_size // 100):
                yield chunk
                time.sleep(0.1)

    said, signals = [], []
    with camera(chunks, "video/mp2t") as door:
        source = parse_source(door.url)
        with closing(LiveFeed(source, Video(source), said.append, signals.append)) as feed:
            frames = iter(feed)
            assert None in frames
            assert any(frames)
    assert "has stopped" in said[0]
    assert signals[:3] == [True, False, True]


@pytest.mark.thorough
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 4)])
def test_a_stopped_watch_sums_up_and_tells_of_a_lost_visit(
    server, client, portraits, tmp_path, ending, status
):
    client.enroll("Ada", portraits[1][0])
    options = "--gallery", client.gallery
    with camera() as door, watching(tmp_path, server, door.url, *options, as_json=False) as watch:
        door.showing = [portraits[1][1]]
        wait_until(lambda: "arrived" in watch.out.read_text())
        if status:
            client.galleries.delete(client.gallery)
        watch.process.send_signal(ending)
        assert watch.process.wait(60) == status
    said = watch.err.read_text()
    assert ("1 visit: 1 known." in said) == (not status)
    assert ("The event is lost." in said) == ("1 event could not" in said) == bool(status)


def test_a_wrong_password_is_an_error_that_does_not_show_it(watch):
    with camera() as door:
        door.password = "another"
        run, _ = watch(door.url)
    assert run.status == 3
    assert f"Cannot read {door.origin}" in run.err
    assert "Check the password" in run.err
    assert "hunter2" not in run.err


def test_a_camera_that_never_answers_is_given_up(watch, monkeypatch):
    monkeypatch.setattr("faceodds.video.feed.FIRST_CONTACT_SECONDS", 0)
    with camera() as door:
        door.is_up = False
        run, _ = watch(door.url)
    assert run.status == 3
    assert f"Cannot read {door.origin}" in run.err
