"""The speed of `mbf` beside that of `sface`, in turns. Linux only; keep the machine idle.

python -m benchmarks.speed DATA --weights-dir WEIGHTS --only model-load --only model-search
"""

import statistics
from contextlib import ExitStack
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.load import photo_request, requests_per_second
from benchmarks.photos import PHOTOS_A_ROUND, ROUNDS, clients, filled_server
from benchmarks.search import agreement, load_index, medians_ms, projected, search
from benchmarks.synthetic import gallery_chunks, real_faces
from benchmarks.workload import Workload
from faceodds.engine.models import pipeline_for, read_model
from faceodds_model.measures.measure import DEFAULT_MEASURE

MODELS = ("sface", "mbf")
FACES, CHECKED_PROBES, TIMED_PROBES = 1_000_000, 300, 100


def models_under_load(work: Workload) -> None:
    photos, rates = work.small(PHOTOS_A_ROUND * ROUNDS), {name: [] for name in MODELS}
    with ExitStack() as running:
        servers = {
            name: running.enter_context(filled_server(work, name, *work.options_for(name)))
            for name in MODELS
        }
        for number in range(ROUNDS):
            for name, server in servers.items():
                requests = [
                    photo_request("/v1/identify", server.key, photo, face="central")
                    for photo in photos[number::ROUNDS]
                ]
                rates[name].append(requests_per_second(server.port, requests, clients()))
    _report("identify under load", "photos/s", [statistics.median(one) for one in rates.values()])


def models_searching(work: Workload) -> None:
    searches = []
    for source in map(read_model, MODELS):
        model = source.model
        pipeline = pipeline_for(source, work.weights_dir, full_precision=True)
        real = real_faces(work.lfw, pipeline, work.cache_dir)
        probes = model.project(real.probes.features, real.probes.cues)
        with threadpool_limits(1):
            chunks = [projected(model, chunk) for chunk in gallery_chunks(real.enrolled, FACES)]
            loaded = load_index(chunks, model)
        found = agreement(model, DEFAULT_MEASURE, loaded.index, chunks, probes[:CHECKED_PROBES])
        print(f"{model.name}: an index of {loaded.megabytes:.0f} MB; {found}", flush=True)
        searches.append(partial(_search_for_number, model, loaded.index, probes))
    with threadpool_limits(1):
        _report(f"a search of {FACES:,} faces", "ms", medians_ms(searches, range(TIMED_PROBES)))


def _search_for_number(model, index, probes, number):
    return search(model, index, probes[number])


def _report(title: str, unit: str, figures: list[float]) -> None:
    first = figures[0]
    cells = (
        f"{n} {x:.1f} {unit} ({x / first:.2f} x)" for n, x in zip(MODELS, figures, strict=True)
    )
    print(f"{title}: {', '.join(cells)}")
