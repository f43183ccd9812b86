"""Who is this, given several frames of one face? One search answers for them all."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import PhotoCall, Scoring, Track, TrackCall
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.probes import Probe, ProbeReader
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError
from faceodds.faces.face import Floats
from faceodds.matching.identify import SearchedPhoto, identify_photos
from faceodds.matching.scoring import check_measure
from faceodds.matching.search import Search, search
from faceodds.process.allowance import current_allowance
from faceodds.results import SeenFace, TrackIdentification
from faceodds_model.pooling import Frames


@dataclass(frozen=True, eq=False)
class Frame:
    """The face in one image, without its pixels. `place` is the image's, among those sent."""

    place: int
    seen: SeenFace
    usable: bool
    quality: float
    embedding: Floats
    cues: Floats


@dataclass(frozen=True, eq=False)
class DecidedTrack:
    """`embedding` and `cues` are the pooled ones, or the best frame's if they might be a blend."""

    answer: TrackIdentification
    embedding: Floats
    cues: Floats


def identify_track(service: Service, caller: Caller, call: TrackCall) -> TrackIdentification:
    return decide_track(service, caller.gallery(call.gallery), call, call.limit).answer


def decide_track(service: Service, gallery: OpenGallery, call: Track, limit: int) -> DecidedTrack:
    check_measure(service.model, call.measure)
    frames = read_frames(service.probes, call)
    with service.metrics.timing("search"):
        found, used, pooled = _search(service, gallery, frames, call, limit)
    (identified,) = identify_photos(service, gallery, [SearchedPhoto(call.measure, [found])])
    best = _best(used)
    answer = TrackIdentification(
        **vars(identified.faces[0]),
        model=identified.model,
        measure=identified.measure,
        frames_used=len(used),
        best_frame=best.place,
        max_false_match_rate=found.ranking.max_false_match_rate,
    )
    if answer.reason == "different_people":
        return DecidedTrack(answer, best.embedding, best.cues)
    return DecidedTrack(
        answer, *(np.asarray(one, np.float32) for one in (pooled.embedding, pooled.mean_cues))
    )


def read_frames(reader: ProbeReader, call: Track) -> list[Frame]:
    """The usable faces or, if there is none, those too poor to judge."""
    frames = []
    for place, image in enumerate(current_allowance().while_wanted(call.images)):
        try:
            faces = reader.find(PhotoCall(image=image, is_crop=call.is_crop), call.face)
        except InvalidInputError as error:
            error.detail = f"images[{place}]: {error.detail}"
            raise
        # Mirror images would double the cost, and add next to nothing to a mean of frames.
        for probe, face in zip(reader.of_faces(faces, mirror=False), faces, strict=True):
            quality = face.quality.score
            frames.append(
                Frame(place, probe.seen, probe.usable, quality, probe.embedding, face.cues)
            )
    if not frames:
        raise InvalidInputError("no_face", "No face was found in any of the images.")
    return [frame for frame in frames if frame.usable] or frames


def _search(
    service: Service, gallery: LiveGallery, frames: list[Frame], call: Track, limit: int
) -> tuple[Search, list[Frame], Frames]:
    """Gives the frames that went into the probe too."""
    track = Frames(
        service.model,
        np.array([frame.embedding for frame in frames]),
        np.array([frame.cues for frame in frames]),
        np.array([frame.quality for frame in frames]),
    )
    rows = track.largest_group()
    pooled, used = track.take(rows), [frames[row] for row in rows]
    best = _best(used)

    def judged(found: Search) -> Search:
        is_one_face = track.is_mostly(rows)
        if is_one_face and found.ranking.matches.any():
            each = found.ranking.max_false_match_rate / max(gallery.index.people, 1)
            is_one_face = pooled.bear_out(
                call.measure, found.closest[0], gallery.index.cohort, each
            )
        return replace(
            found,
            seen=best.seen,
            usable=best.usable,
            objection="different_people" if best.usable and not is_one_face else None,
            again=lambda: judged(found.again()),
        )

    usual = gallery.usual_rate(gallery.index.people)
    rate = (call.max_false_match_rate or usual) * call.rate_share
    # A share of the least rate that can be written would round to 0, which stands for the default.
    scoring = Scoring(measure=call.measure, max_false_match_rate=max(rate, math.ulp(0)))
    probe = Probe(None, pooled.embedding, pooled.template)
    return judged(search(service.model, gallery, probe, scoring, limit)), used, pooled


def _best(frames: list[Frame]) -> Frame:
    return max(frames, key=lambda frame: frame.quality)
