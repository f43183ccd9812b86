import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceodds.errors import FaceoddsError, UnavailableError
from faceodds.faces.images.photo import open_photo
from faceodds.limits import MAX_TRACK_FRAMES
from faceodds.video.boxes import Spot
from faceodds.video.home_assistant import Camera
from faceodds.video.inquiry import Desk, Inquiry, Question
from faceodds.video.lookout import Glimpse
from faceodds.video.motion import Motion
from faceodds.video.outbox import Outbox
from faceodds.video.source import parse_source
from faceodds.video.visit import Visit, frames_of
from faceodds_model.pooling import likeness
from tests.support.videos import backdrop
from tests.video.conftest import ENROLLED


def glimpse_of(pipeline, path, time=0.0):
    (face,) = pipeline.find(open_photo(path.read_bytes()))
    (embedding,) = pipeline.encode([face], mirror=False)
    return Glimpse(time, Spot(0j, 80), face.quality, embedding, face.cues, path.read_bytes())


@given(st.text("@:/?#%&= x1", max_size=4), st.text("@:/?#%&= x1", max_size=4))
def test_a_sources_name_never_holds_its_password(before, after):
    password = f"{before}hunter{after}2222"
    for address in (
        f"rtsp://admin:{password}@10.0.0.9:554/main",
        f"http://10.0.0.9/flv?user=admin&password={password}",
        f"rtsp://10.0.0.9/user=admin_password={password}_channel=1",
        f"admin:{password}@10.0.0.9/main",
    ):
        try:
            shown = repr(parse_source(address))
        except FaceoddsError as error:
            shown = str(error)
        assert "hunter" not in shown
        assert "2222" not in shown


def test_noise_is_no_motion_but_a_dim_figure_is():
    rng, motion = np.random.default_rng(0), Motion()
    night = backdrop((640, 360))[..., 0] * 0.2

    def changed(time):
        return motion.changed((night + rng.normal(10, 4, night.shape)).astype(np.uint8), time)

    assert changed(0).area >= night.size
    assert [changed(1 + look / 5) for look in range(20)] == [None] * 20
    night[100:130, 300:324] += 12
    box = changed(5)
    assert box.x < 300 < 324 < box.x + box.width < 400


def test_an_hours_visit_spends_one_rate_and_keeps_few_frames(
    club, model, sface_pipeline, portraits
):
    limits = []

    class Noting:
        def identify_track(self, crops, **options):
            reply = club.identify_track(crops[:2], **options)
            limits.append(reply.max_false_match_rate)
            return reply

    seen = vars(glimpse_of(sface_pipeline, portraits[ENROLLED][0]))
    visit, inquiry = Visit(model, Glimpse(**seen)), Inquiry(Desk(Noting(), {}, "door"))
    events = []
    for second in range(1, 3600, 10):
        visit.add(Glimpse(**seen | {"time": second}))
        if inquiry.is_due(visit):
            events.append(inquiry.answer(Question.about(visit, is_final=False)))
    events.append(inquiry.answer(Question.about(visit, is_final=True)))
    assert [event.event for event in events if event] == ["waiting", "unknown"]
    assert len(limits) > 3
    assert sum(limits) == pytest.approx(ENROLLED * 1e-4)
    assert len(visit.best) == MAX_TRACK_FRAMES


@pytest.mark.parametrize("change", ["none", "delete", "suspend", "replace"])
def test_a_name_is_given_at_the_end_only_if_it_still_holds(client, portraits, change):
    early, best = (path.read_bytes() for path in portraits[1][1:3])
    ada = client.enroll("Ada", portraits[1][0]).person_id
    inquiry = Inquiry(Desk(client, {}, "door"))
    arrived = inquiry.answer(Question("visit", 0, 1, [early], is_final=False))
    assert (arrived.event, arrived.person) == ("arrived", "Ada")
    if change == "suspend":
        client.people.update(ada, suspended=True)
    elif change != "none":
        client.people.delete(ada)
    if change == "replace":
        client.enroll("Her twin", portraits[1][0])
    last = inquiry.answer(Question("visit", 0, 9, [best, early], is_final=True))
    told = last.event, last.person, last.person_id, last.ask
    if change == "none":
        assert told == ("known", "Ada", ada, arrived.ask)
    else:
        assert told == ("unknown", None, None, None)
        assert last.reason
    assert last.crop == best


def test_a_name_is_borne_out_only_by_most_of_the_frames(model, sface_pipeline, portraits):
    reference, *own = (glimpse_of(sface_pipeline, path) for path in portraits[1][:3])
    other = [glimpse_of(sface_pipeline, path) for path in portraits[2][:2]]
    template = frames_of(model, [reference]).template
    assert frames_of(model, own).bear_out("optimal", template, None)
    assert not frames_of(model, own + other).bear_out("optimal", template, None)


def test_the_closest_two_strangers_are_not_pooled_as_one(model, sface_pipeline, portraits):
    """Two photos of theirs could pass for one person, but not beside each one's own next frame."""
    seen = [glimpse_of(sface_pipeline, photos[n]) for photos in portraits for n in (0, 1)]
    templates = frames_of(model, seen).templates
    people = np.arange(len(seen)) // 2
    z = np.where(people[:, None] == people, -np.inf, likeness(model, templates, templates))
    one, other = np.unravel_index(z.argmax(), z.shape)
    assert z.max() > model.calibration["optimal"].lowest_genuine
    assert len(frames_of(model, [seen[one]] * 2 + [seen[other]] * 2).largest_group()) == 2


def test_a_full_outbox_loses_the_oldest_and_says_so():
    delivered, said, under_way, go_on = [], [], threading.Event(), threading.Event()

    def deliver(item):
        under_way.set()
        go_on.wait()
        delivered.append(item)

    outbox = Outbox(deliver, said.append, room=2)
    outbox.put(0)
    under_way.wait()
    for item in (1, 2, 3):
        outbox.put(item)
    go_on.set()
    assert (outbox.close(), delivered, len(said)) == (1, [0, 2, 3], 1)


def test_closing_does_not_wait_on_each_item_for_a_receiver_that_is_away(monkeypatch):
    monkeypatch.setattr("faceodds.video.outbox._CLOSING_SECONDS", 0.05)
    tried = set()

    def deliver(item):
        tried.add(item)
        time.sleep(0.01)
        raise UnavailableError("away", "It is away.")

    outbox = Outbox(deliver, lambda text: None, room=10)
    for item in range(5):
        outbox.put(item)
    assert (outbox.close(), tried) == (5, {0})


@given(st.text(min_size=1))
def test_any_name_makes_a_topic_of_three_levels(name):
    camera = Camera(name, "homeassistant", snapshots=False)
    assert camera.id.isascii()
    assert camera.id.replace("_", "").isalnum()
