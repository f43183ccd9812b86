import json
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from faceodds.video.decoding import Video
from faceodds.video.feed import LiveFeed
from faceodds.video.source import parse_source
from tests.support.broker import Mosquitto, needs_mosquitto, wait_until
from tests.support.listener import listener
from tests.support.server import Server, clean_environment
from tests.support.videos import camera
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
def watching(folder, server, *arguments):
    watch = Watch(folder)
    command = [sys.executable, "-m", "faceodds", "watch", "--json", *map(str, arguments)]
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
                    watch.process.wait(60)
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
