"""The index at a million faces, beside FAISS's flat and SQ8 indexes, all on one thread.

python -m benchmarks.search DATA        (DATA holds lfw/<person>/<photo>; Linux only)
"""

import itertools
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import faiss
import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.synthetic import Encoded, Floats, Ids, gallery_chunks, real_faces
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.index.gallery_index import GalleryIndex
from faceodds.index.rows import Faces
from faceodds_model.decision import Ranking, rank_people
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model, shipped_folder

TOP = 10
SMALL_GALLERY = 1000
TURNS = 6
TURN_SECONDS = 0.05
TIMED_WRITES = 200

Search = Callable[[Floats], object]


@dataclass
class Loaded:
    """An index, and what filling it cost."""

    index: GalleryIndex
    seconds: float
    megabytes: float
    peak_megabytes: float


def main(
    data: Path,
    weights_dir: Path | None = None,
    cache_dir: Annotated[Path | None, typer.Option(help="Keeps LFW's features.")] = None,
    name: Annotated[str, typer.Option("--model", help="A shipped model.")] = "sface",
    faces: int = 1_000_000,
    speed: Annotated[bool, typer.Option(help="Time searches and writes.")] = True,
    tenfold: Annotated[bool, typer.Option(help="Time ten times the faces too.")] = True,
    probes: Annotated[
        int, typer.Option(help="To check against the exact scan; a tenth for other measures.")
    ] = 1000,
) -> None:
    model = Model.load(shipped_folder(name))
    real = real_faces(data / "lfw", load_pipeline(name, weights_dir=weights_dir), cache_dir)
    templates = model.project(real.probes.features, real.probes.cues)
    print(f"{faces:,} faces: {len(real.enrolled):,} of LFW, the rest drawn from their covariance")
    with threadpool_limits(1):
        chunks = [projected(model, chunk) for chunk in gallery_chunks(real.enrolled, faces)]
        load_index(chunks[:2], model)  # so that one-off costs, of imports and buffers, are paid
        loaded = load_index(chunks, model)
        if speed:
            _report_speed(model, loaded, chunks, templates)
        if probes:
            _report_agreement(model, loaded.index, chunks, templates, probes)
        if speed and tenfold:
            larger = (projected(model, c) for c in gallery_chunks(real.enrolled, 10 * faces))
            _report_growth(model, loaded, load_index(larger, model), templates)


def search(
    model: Model, index: GalleryIndex, probe: Floats, measure: str = DEFAULT_MEASURE
) -> Ranking:
    """All that the service does between a probe's template and its ranked candidates."""
    found = index.neighbourhood(probe, TOP, measure)
    return rank_people(
        model,
        measure,
        probe,
        found.templates,
        found.person_ids,
        gallery_people=found.gallery_people,
        cohort=found.cohort,
        limit=TOP,
        max_false_match_rate=None,
    )


def _report_speed(model: Model, loaded: Loaded, chunks: list[Faces], probes: Floats) -> None:
    peers = [_faiss_search(kind, model, chunks) for kind in ("Flat", "SQ8")]
    ours = [partial(search, model, loaded.index, measure=measure) for measure in model.measures]
    flat, sq8, *times = medians_ms([*peers, *ours], probes)
    print(f"\nTop {TOP} people, median ms")
    print(f"  {'FAISS flat':24}{flat:7.2f}\n  {'FAISS SQ8':24}{sq8:7.2f}")
    for measure, ms in zip(model.measures, times, strict=True):
        print(f"  {measure:24}{ms:7.2f}  {flat / ms:5.1f} x flat  {sq8 / ms:4.1f} x SQ8")
    print(
        f"\nLoading: {loaded.seconds:.2f} s, {loaded.megabytes:.0f} MB "
        f"(peak {loaded.peak_megabytes:.0f} MB)"
    )
    small = load_index([chunks[0][:SMALL_GALLERY]], model).index
    for index in (small, loaded.index):
        enroll, delete = _write_ms(index, probes[:1])
        print(f"At {index.faces:,} faces: enroll {enroll:.3f} ms, delete {delete:.3f} ms")


def _report_agreement(
    model: Model, index: GalleryIndex, chunks: list[Faces], probes: Floats, count: int
) -> None:
    print("\nAgainst the exact scan, with other photos of enrolled people")
    for measure in model.measures:
        chosen = probes[: count if measure == DEFAULT_MEASURE else max(count // 10, 1)]
        print(f"  {measure:24}{agreement(model, measure, index, chunks, chosen)}")


def agreement(
    model: Model, measure: str, index: GalleryIndex, chunks: list[Faces], probes: Floats
) -> str:
    exact = exact_top(model, measure, chunks, probes)
    found = np.array([search(model, index, probe, measure).people for probe in probes])
    first = int((found[:, 0] == exact[:, 0]).sum())
    recall = (found[:, :, None] == exact[:, None, :]).any(axis=1).mean()
    return f"first result {first} of {len(probes)}, recall@{TOP} {recall:.4f}"


def _report_growth(model: Model, smaller: Loaded, larger: Loaded, probes: Floats) -> None:
    both = [partial(search, model, each.index) for each in (smaller, larger)]
    before, after = medians_ms(both, probes)
    print(f"\nAt {larger.index.faces:,} faces")
    for name, small, large, unit in (
        ("search", before, after, "ms"),
        ("loading", smaller.seconds, larger.seconds, "s"),
        ("memory", smaller.megabytes, larger.megabytes, "MB"),
    ):
        print(f"  {name:10}{large:8.1f} {unit:3}{large / small:5.1f} x")


def projected(model: Model, chunk: Encoded) -> Faces:
    """In half precision, as the store hands templates over. Everyone has one face."""
    templates = model.project(chunk.features, chunk.cues).astype(np.float16)
    return Faces(chunk.people, chunk.people, templates)


def load_index(chunks: Iterable[Faces], model: Model) -> Loaded:
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, seconds = _megabytes("VmRSS"), 0.0
    index = GalleryIndex(model)
    for chunk in chunks:
        started = time.perf_counter()
        index.add(chunk.face_ids, chunk.person_ids, chunk.templates)
        seconds += time.perf_counter() - started
    return Loaded(index, seconds, _megabytes("VmRSS") - before, _megabytes("VmHWM") - before)


def exact_top(model: Model, measure: str, chunks: list[Faces], probes: Floats) -> Ids:
    """Each probe's best people when every face is scored."""
    scores, people = np.empty((len(probes), 0), np.float32), np.empty((len(probes), 0), np.int64)
    for chunk in chunks:
        scored = model.measures[measure].score(probes, chunk.templates)
        scores = np.hstack([scores, scored])
        people = np.hstack([people, np.broadcast_to(chunk.person_ids, scored.shape)])
        best = np.argpartition(-scores, TOP - 1)[:, :TOP]
        scores, people = (np.take_along_axis(each, best, axis=1) for each in (scores, people))
    return np.take_along_axis(people, np.argsort(-scores), axis=1)


def _faiss_search(kind: str, model: Model, chunks: list[Faces]) -> Search:
    vectors = np.vstack([model.search_vectors(chunk.templates) for chunk in chunks])
    peer = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    peer.train(vectors[:20_000])
    peer.add(vectors)
    return lambda probe: peer.search(model.search_vectors(probe[None]), TOP)


def _write_ms(index: GalleryIndex, template: Floats) -> tuple[float, float]:
    """Enrolls a newcomer and deletes them again, many times over."""
    first = 2 * index.faces + 10_000
    marks = [time.perf_counter()]
    for ids in np.arange(first, first + TIMED_WRITES)[:, None]:
        for kept in (1, 0):
            index.replace_people(ids.tolist(), ids[:kept], ids[:kept], template[:kept])
            marks.append(time.perf_counter())
    enroll, delete = np.median(np.diff(marks).reshape(-1, 2), axis=0) * 1000
    return enroll, delete


def medians_ms(searches: Sequence[Search], probes: Floats) -> list[float]:
    """The searches take turns, so that a busy moment of the machine slows them all alike."""
    seconds: list[list[float]] = [[] for _ in searches]
    remaining = itertools.cycle(probes)
    for _ in range(TURNS):
        for work, times in zip(searches, seconds, strict=True):
            turn_ends = time.perf_counter() + TURN_SECONDS
            while (started := time.perf_counter()) < turn_ends:
                work(next(remaining))
                times.append(time.perf_counter() - started)
    return [float(np.median(times)) * 1000 for times in seconds]


def _megabytes(field: str) -> float:
    kibibytes = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]
    return int(kibibytes) * 1024 / 1e6


if __name__ == "__main__":
    typer.run(main)
