"""From an export into a store, which may be serving.

Its records gather in a gallery of a passing name, in short transactions that let other writers
through. It then takes its real name, or joins the gallery that has that name, in one step.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from faceodds.archive.arrival import Arrival, Import
from faceodds.archive.crop_encoder import CropEncoder
from faceodds.archive.galleries import read_groups, read_people, read_sightings, work_in
from faceodds.archive.parts import ExportManifest, GalleryPart
from faceodds.archive.unmovable import Unmovable, UnmovableError
from faceodds.engine.kept_weights import obtain_weights
from faceodds.engine.models import (
    FALLBACK_MODEL,
    ModelSource,
    adopt_model,
    model_in_use,
    note_choice,
)
from faceodds.errors import ConflictError
from faceodds.process.progress import OnProgress, counting
from faceodds.settings import Settings
from faceodds.store import galleries
from faceodds.store.database import Database
from faceodds.store.state import ModelChoice
from faceodds.store.write import Write


def adopt_model_for(
    manifest: ExportManifest, database: Database, settings: Settings, *, reencode: bool
) -> tuple[ModelSource, CropEncoder | None]:
    """The `source` and `crops` of an `Import`."""
    # A new store takes the export's own model, unless it is asked to encode for a better one.
    is_upgraded = reencode and manifest.model == FALLBACK_MODEL
    wanted = None if is_upgraded else manifest.model
    source = model_in_use(settings, database, wanted)
    has_embeddings = manifest.gallery.faces or manifest.gallery.sightings
    foreign = has_embeddings and manifest.encoder != source.model.encoder_fingerprint
    if foreign and not reencode:
        raise ConflictError(
            "wrong_encoder",
            f"The export's faces come from the model {manifest.model}, whose encoder is not that "
            f"of this store's {source.reference}. Add --reencode to encode them anew from their "
            "crops.",
        )
    crops = None
    if foreign or settings.weights_dir:
        weights_dir = obtain_weights(settings, source.model.encoder)
        crops = CropEncoder(source, weights_dir) if foreign else None
    adopt_model(database, source)
    note_choice(database, settings, ModelChoice.AUTOMATIC if foreign else manifest.model_choice)
    return source, crops


def import_gallery(database: Database, job: Import, on_progress: OnProgress) -> Unmovable:
    """All or nothing. Gives what was left out."""
    advance = counting(on_progress, "Importing", work_in([job.gallery]))
    with _passing_gallery(database, job.gallery) as gallery_id:
        arrival = Arrival(database, job, gallery_id)
        for people in read_people(job.archive, job.gallery):
            arrival.add_people(people)
            advance(len(people))
        for groups in read_groups(job.archive, job.gallery):
            arrival.add_groups(groups)
        for sightings in read_sightings(job.archive, job.gallery):
            arrival.add_sightings(sightings)
            advance(len(sightings))
        if arrival.dropped and not job.drop_unmovable:
            raise UnmovableError(arrival.dropped)
        on_progress("Putting the gallery in place", 0, None)
        with database.write() as write:
            _put_in_place(write, gallery_id, job)
    return arrival.dropped


@contextmanager
def _passing_gallery(database: Database, like: GalleryPart) -> Iterator[int]:
    """It has no `sighting_days` yet, or a service would erase groups that are half filled."""
    settings = like.model_dump(include={"max_false_match_rate", "keep_crops", "audit_decisions"})
    with database.write() as write:
        gallery = galleries.create_gallery(write, f"importing-{secrets.token_hex(4)}", **settings)
    try:
        yield gallery.id
    except BaseException:
        with database.write() as write:
            # By name: an interruption may have come just after it was put in place.
            if left := galleries.find_gallery(write.connection, gallery.name):
                galleries.delete_gallery(write, left)
        raise


def _put_in_place(write: Write, gallery_id: int, job: Import) -> None:
    imported = galleries.read_gallery(write.connection, gallery_id)
    target = galleries.find_gallery(write.connection, job.name)
    if target is None:
        settings = job.gallery.model_dump(include={"sighting_days", "identify_keys_add_sightings"})
        galleries.update_gallery(write, imported, settings | {"name": job.name})
    else:
        # An untouched default gallery must not hold these faces to looser limits than they had.
        if not target.people:
            limits = {"max_false_match_rate", *([] if target.sightings else ["sighting_days"])}
            kept = {name: vars(target)[name] or vars(job.gallery)[name] for name in limits}
            galleries.update_gallery(write, target, kept)
        galleries.merge_galleries(write, target, imported)
    write.audit("import_gallery", job.name, detail=imported.name)
