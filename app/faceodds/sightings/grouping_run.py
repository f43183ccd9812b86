"""One grouping: read the sightings, cluster them, store the groups, and name whom it can."""

import numpy as np

from faceodds.engine.jobs import Run
from faceodds.index.nearest import Places, in_steps
from faceodds.index.rows import Ids
from faceodds.sightings.recognition import Recognition
from faceodds.sightings.seeds import Seeds
from faceodds.store import groups
from faceodds.store.galleries import read_gallery
from faceodds.store.jobs import RECOGNISED_UP_TO
from faceodds.store.sighting_faces import cohort_faces, placed_faces_after
from faceodds.store.sightings import IDS_AT_ONCE, add_groups
from faceodds.store.state import read_state
from faceodds_model.decision import COHORT_SIZE, RATE_PER_SEARCH, Cohort
from faceodds_model.linkage import Linkage

# The progress after each part.
_READ, _CLUSTERED, _STORED = 0.2, 0.8, 0.95


def group_sightings(run: Run) -> dict[str, int]:
    """Sightings that come after it has begun wait for the next one."""
    model, gallery = run.service.model, run.gallery
    with run.service.database.snapshot() as connection:
        read_at = read_state(connection).last_id
        count = read_gallery(connection, gallery.id).sightings
        sample = cohort_faces(connection, model, gallery.id, COHORT_SIZE)
    # A group can carry a name, so a gallery that is stricter than usual is so here too.
    max_rate = min(gallery.max_false_match_rate or 1, RATE_PER_SEARCH)
    linkage = Linkage(Cohort(model, sample.templates, sample.person_ids), count, max_rate)
    seeds = _read(run, linkage, count, read_at)
    clustering = seeds.clustering()
    for done in clustering.steps():
        run.step(_READ + (_CLUSTERED - _READ) * done)
    leaders = clustering.leaders
    group_ids = np.where(seeds.is_group, seeds.row_ids, 0)
    grouped = _store(run, seeds.row_ids, leaders, group_ids, read_at)
    new_groups = np.count_nonzero(group_ids) - np.count_nonzero(seeds.is_group)

    unnamed = np.flatnonzero((leaders == np.arange(len(leaders))) & ~seeds.is_named)
    recognition = Recognition(run, linkage, read_at, progress=_STORED)
    for cluster in recognition.candidates(clustering.centroids, unnamed).tolist():
        if group_ids[cluster]:
            recognition.try_group(int(group_ids[cluster]))
        else:
            grouped += recognition.try_sighting(int(seeds.row_ids[cluster]))
    return {"grouped": grouped, "new_groups": int(new_groups), RECOGNISED_UP_TO: read_at}


def _read(run: Run, linkage: Linkage, count: int, read_at: int) -> Seeds:
    database, model, gallery = run.service.database, run.service.model, run.gallery
    seeds, after, done = Seeds(linkage, count), 0, 0
    while done < count:  # More can come under old ids, when galleries are merged.
        with database.read() as connection:
            placed, faces = placed_faces_after(
                connection, model, gallery.id, after, up_to=read_at, limit=count - done
            )
        if not len(faces):
            break
        seeds.add(placed, faces.templates)
        after, done = int(placed.ids[-1]), done + len(faces)
        run.step(_READ * done / count)
    with database.read() as connection:
        shunned = groups.shunned_by_sighting(connection, gallery.id)
    for _ in seeds.finish(shunned):
        run.step(_READ)
    return seeds


def _store(run: Run, row_ids: Ids, leaders: Places, group_ids: Ids, read_at: int) -> int:
    """Fills in `group_ids` for the leaders of new groups. Gives how many sightings were placed."""
    joiners = np.flatnonzero((np.bincount(leaders)[leaders] > 1) & (group_ids == 0))
    joiners = joiners[np.argsort(leaders[joiners], kind="stable")]
    placed = 0
    for number, some in enumerate(in_steps(joiners, IDS_AT_ONCE), 1):
        with run.write() as write:
            new = np.unique(leaders[some][group_ids[leaders[some]] == 0])
            group_ids[new] = add_groups(write, run.gallery.id, [None] * len(new))
            wanted = zip(row_ids[some].tolist(), group_ids[leaders[some]].tolist(), strict=True)
            placed += groups.place_sightings(write, run.gallery.id, dict(wanted), read_at=read_at)
        done = min(number * IDS_AT_ONCE / len(joiners), 1)
        run.step(_CLUSTERED + (_STORED - _CLUSTERED) * done)
    return placed
