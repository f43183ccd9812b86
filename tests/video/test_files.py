import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.videos import Walk, scene, write_frames, write_video
from tests.video.conftest import ENROLLED

thorough = pytest.mark.thorough
LEFT, RIGHT = (0.15, 0.5), (0.85, 0.5)


def who(events):
    return [(event["event"], event["person"]) for event in events]


def test_each_visit_is_reported_once_with_its_times(watch, portraits, tmp_path):
    walks = [Walk(portraits[1][1], 0.4, 1.4), Walk(portraits[ENROLLED][0], 4, 5)]
    video = write_video(tmp_path / "door.mp4", walks, 6)
    run, events = watch(video)
    assert (run.status, who(events)) == (0, [("known", "1"), ("unknown", None)])
    for event, walk in zip(events, walks, strict=True):
        assert (event["start"], event["end"]) == pytest.approx((walk.start, walk.end), abs=0.45)
        assert event["source"] == str(video)
    assert events[0]["false_match_rate"] <= ENROLLED * 1e-4 < events[1]["false_match_rate"]


def test_two_people_who_cross_keep_their_names(watch, portraits, tmp_path):
    walks = [Walk(portraits[1][1], 0, 3, LEFT, RIGHT), Walk(portraits[2][1], 0.6, 2.4, RIGHT, LEFT)]
    _, events = watch(write_video(tmp_path / "cross.mp4", walks, 3))
    assert who(events) == [("known", "1"), ("known", "2")]
    assert events[0]["end"] > 2.6 > events[1]["end"] > 2


@thorough
def test_two_people_who_meet_and_turn_back_keep_their_names(watch, portraits, tmp_path):
    middle, one, two = (0.5, 0.5), portraits[1][1], portraits[2][1]
    walks = [Walk(one, 0, 1.5, LEFT, middle), Walk(one, 1.5, 4, middle, LEFT)]
    walks += [Walk(two, 0, 1.5, RIGHT, middle), Walk(two, 1.5, 3, middle, RIGHT)]
    _, events = watch(write_video(tmp_path / "meet.mp4", walks, 4))
    assert {event["person"]: round(event["end"]) for event in events} == {"1": 4, "2": 3}
    assert len(events) == 2


@thorough
def test_a_stranger_who_takes_somebodys_place_does_not_take_their_name(watch, portraits, tmp_path):
    still = {"origin": (0.5, 0.5), "goal": (0.5, 0.5)}
    walks = [Walk(portraits[1][1], 0, 2, **still), Walk(portraits[ENROLLED][0], 2, 4, **still)]
    _, events = watch(write_video(tmp_path / "cut.mp4", walks, 4))
    assert who(events) == [("known", "1"), ("unknown", None)]
    assert events[0]["end"] < 2 <= events[1]["start"]


@thorough
@pytest.mark.parametrize(
    ("away", "options", "visits"), [(1.8, [], 1), (2.6, [], 2), (2.6, ["--gap", 3], 1)]
)
def test_a_visit_goes_on_across_a_short_gap(watch, portraits, tmp_path, away, options, visits):
    walks = [Walk(portraits[1][1], 0, 1, LEFT), Walk(portraits[1][2], 1 + away, 2 + away, RIGHT)]
    _, events = watch(write_video(tmp_path / "gap.mp4", walks, 2 + away), *options)
    assert who(events) == [("known", "1")] * visits


@thorough
def test_a_region_and_a_least_size_leave_people_out(watch, portraits, tmp_path):
    walks = [Walk(portraits[1][1], 0, 1, LEFT, LEFT), Walk(portraits[2][1], 0, 1, RIGHT, RIGHT, 70)]
    video = write_video(tmp_path / "two.mp4", walks, 1)
    assert who(watch(video, "--region", "50,0,100,100")[1]) == [("known", "2")]
    assert who(watch(video, "--min-face-size", 75)[1]) == [("known", "1")]


@thorough
def test_a_phones_video_is_turned_upright(watch, portraits, tmp_path):
    walks = [Walk(portraits[1][1], 0, 1, LEFT, LEFT)]
    frames = (np.rot90(scene(walks, n / 10), -1).copy() for n in range(10))
    video = write_frames(tmp_path / "phone.mp4", frames, rotation=90)
    assert who(watch(video, "--region", "0,0,40,100")[1]) == [("known", "1")]


def test_a_scene_with_nobody_gives_no_event(watch, tmp_path):
    run, events = watch(write_video(tmp_path / "empty.mkv", [], 2))
    assert (run.status, events) == (0, [])


@pytest.mark.parametrize(
    "suffix", ["mkv", *(pytest.param(other, marks=thorough) for other in ("mp4", "avi", "flv"))]
)
def test_a_file_cut_short_gives_its_events_and_then_an_error(watch, portraits, tmp_path, suffix):
    options = {"movflags": "faststart"} if suffix == "mp4" else {}
    video = write_video(tmp_path / f"cut.{suffix}", [Walk(portraits[1][1], 0, 1)], 10, **options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    run, events = watch(video)
    assert (run.status, who(events)) == (3, [("known", "1")])
    assert "cut short" in run.err


@thorough
def test_a_gif_is_watched_whole_or_reported_cut(watch, portraits, tmp_path):
    first, *rest = (Image.fromarray(scene([Walk(portraits[1][1], 0, 1)], n / 5)) for n in range(5))
    first.save(gif := tmp_path / "door.gif", save_all=True, append_images=rest, duration=200)
    assert watch(gif)[0].status == 0
    gif.write_bytes(gif.read_bytes()[:-100])
    run, events = watch(gif)
    assert (run.status, who(events)) == (3, [("known", "1")])


@thorough
def test_time_goes_on_where_joined_recordings_start_afresh(watch, portraits, tmp_path):
    parts = [write_video(tmp_path / f"{n}.ts", [Walk(portraits[n][1], 0, 2)], 2) for n in (1, 2)]
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(map(Path.read_bytes, parts)))
    first, second = watch(joined)[1]
    assert first["end"] <= second["start"] < second["end"]


def test_what_is_no_video_gets_a_clear_error(watch, portraits, tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk.\n" * 200)
    (tmp_path / "empty.mp4").touch()
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    for source, words in {
        tmp_path / "notes.txt": "no picture",
        tmp_path / "sound.wav": "no picture",
        tmp_path / "empty.mp4": "no video",
        tmp_path / "absent.mp4": "No such file",
        portraits[0][0]: "faceodds identify",
    }.items():
        run, events = watch(source)
        assert (run.status, events) == (3, [])
        assert words in run.err


@thorough
def test_the_terminal_shows_a_line_for_each_visit(faceodds, client, portraits, tmp_path):
    client.enroll("Ada\x1b[2J", portraits[1][0])
    video = write_video(tmp_path / "door.mp4", [Walk(portraits[1][1], 0, 1)], 1)
    run = faceodds("watch", video, "--gallery", client.gallery)
    assert run.out.startswith(r"0:00:00.0  Ada\x1b[2J, for 0.8 s")
    assert "1 visit: 1 known" in run.err
