"""Whether a running service has finished saving its index."""

from contextlib import closing

from faceodds.engine.index_loader import next_faces
from faceodds.engine.index_saver import FACES_PER_BLOCK
from faceodds.store.database import open_database
from faceodds.store.galleries import gallery_named
from faceodds.store.saved_blocks import Shelf, unsaved_spans


def is_index_saved(settings, model, gallery="default", kind="faces"):
    """But for a last few faces that fill no block."""
    with closing(open_database(settings)) as database, database.snapshot() as connection:
        shelf = Shelf(gallery_named(connection, gallery).id, kind)
        gaps = unsaved_spans(connection, shelf)
        return sum(len(next_faces(connection, model, shelf, gap)) for gap in gaps) < FACES_PER_BLOCK
