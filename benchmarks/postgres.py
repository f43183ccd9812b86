"""PostgreSQL beside SQLite, and pgvector's shortlist beside the index in memory.

.ci/postgres python -m benchmarks.postgres throughput DATA      (DATA holds lfw/<person>/<photo>)
.ci/postgres python -m benchmarks.postgres pgvector DATA
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.load import photo_request, requests_per_second
from benchmarks.photos import clients, filled_server
from benchmarks.scale import fill_store
from benchmarks.search import TOP, exact_top, search
from benchmarks.synthetic import Floats, real_faces
from benchmarks.workload import Workload
from faceodds.defaults import DEFAULT_GALLERY
from faceodds.engine.gallery_cache import Index
from faceodds.engine.models import adopt_model, pipeline_for, read_model
from faceodds.index.gallery_index import GalleryIndex
from faceodds.settings import Settings
from faceodds.store.database import Database, open_database
from faceodds.store.galleries import gallery_named
from faceodds.store.pgvector import codes
from faceodds.store.pgvector.index import PgvectorIndex
from faceodds.store.searchable import faces_of_gallery
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from tests.support.postgres import any_server, new_database

ROUNDS = 8
PHOTOS_A_ROUND = 150

app = typer.Typer()
DatabaseUrl = Annotated[
    str | None, typer.Option(help="A database that keeps its faces for the next run.")
]


@app.command()
def throughput(data: Path, weights_dir: Path | None = None) -> None:
    """Identify over HTTP under load, in alternating rounds. The database shares the cores."""
    with tempfile.TemporaryDirectory() as scratch, _database(None) as url:
        work = Workload(data, weights_dir, None, Path(scratch))
        photos = work.small(ROUNDS * PHOTOS_A_ROUND)
        with (
            filled_server(work, "sqlite") as sqlite,
            filled_server(work, "postgres", env={"FACEODDS_DATABASE_URL": url}) as postgres,
        ):
            rates: list[list[float]] = [[], []]
            for number in range(ROUNDS):
                for server, its_rates in zip((sqlite, postgres), rates, strict=True):
                    requests = [
                        photo_request("/v1/identify", server.key, photo, face="central")
                        for photo in photos[number::ROUNDS]
                    ]
                    its_rates.append(requests_per_second(server.port, requests, clients()))
    on_sqlite, on_postgres = map(statistics.median, rates)
    print(f"Photos a second: SQLite {on_sqlite:.0f}, PostgreSQL {on_postgres:.0f}")
    print(f"PostgreSQL keeps {on_postgres / on_sqlite:.1%}")


@app.command()
def pgvector(
    data: Path,
    weights_dir: Path | None = None,
    cache_dir: Annotated[Path | None, typer.Option(help="Keeps LFW's features.")] = None,
    database_url: DatabaseUrl = None,
    faces: int = 1_000_000,
    probes: int = 500,
) -> None:
    """Top 10 people, calibration included, for other photos of enrolled people."""
    source = read_model("sface")
    model = source.model
    real = real_faces(data / "lfw", pipeline_for(source, weights_dir), cache_dir)
    templates = model.project(real.probes.features, real.probes.cues)[:probes]
    with _database(database_url) as url, threadpool_limits(1):
        settings = Settings(database_url=url)
        with closing(open_database(settings)) as database:
            if database.is_new:
                fill_store(settings, source, real.enrolled, faces)
                adopt_model(database, source)
                _build(database, model)
            adopt_model(database, source)
            _compare(database, model, templates)


def _build(database: Database, model: Model) -> None:
    with database.read() as connection:
        connection.exec_driver_sql("ANALYZE")
    started = time.perf_counter()
    with database.write() as write:
        gallery = gallery_named(write.connection, DEFAULT_GALLERY)
        codes.turn_on(write, model, gallery, lambda _: None)
    print(f"Coding the faces took {time.perf_counter() - started:.0f} s")
    with database.read() as connection:
        connection.exec_driver_sql("VACUUM face_codes")


def _compare(database: Database, model: Model, probes: Floats) -> None:
    in_memory, started = GalleryIndex(model), time.perf_counter()
    with database.snapshot() as connection:
        gallery = gallery_named(connection, DEFAULT_GALLERY)
        chunks = list(faces_of_gallery(connection, model, gallery.id))
        size = connection.exec_driver_sql(
            "SELECT pg_total_relation_size('face_codes')"
        ).scalar_one()
    for chunk in chunks:
        in_memory.add(chunk.face_ids, chunk.person_ids, chunk.templates)
    print(f"{gallery.faces:,} faces load into memory in {time.perf_counter() - started:.1f} s")
    print(f"Their codes take {size / 1e6:.0f} MB in the database")
    exact = exact_top(model, DEFAULT_MEASURE, chunks, probes)
    coded = PgvectorIndex(database, model, gallery.id)
    for name, index in (("memory", in_memory), ("pgvector", coded)):
        milliseconds, found = _search_each(model, index, probes)
        first = int((found[:, 0] == exact[:, 0]).sum())
        recall = (found[:, :, None] == exact[:, None, :]).any(axis=1).mean()
        print(
            f"{name:10}{milliseconds:8.1f} ms   the exact first result for {first} of "
            f"{len(probes)}   recall@{TOP} {recall:.3f}"
        )


def _search_each(model: Model, index: Index, probes: Floats) -> tuple[float, np.ndarray]:
    marks, found = [time.perf_counter()], []
    for probe in probes:
        found.append(search(model, index, probe).people)
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks))) * 1000, np.array(found)


@contextmanager
def _database(given: str | None) -> Iterator[str]:
    if given:
        yield given
    else:
        with any_server() as server, new_database(server) as url:
            yield url


if __name__ == "__main__":
    app()
