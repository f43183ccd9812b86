"""Saves the large galleries' indexes between requests, so that the next start need only read."""

import time
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from faceodds.engine.background import Background
from faceodds.engine.index_loader import next_faces
from faceodds.index.block_format import BlockFormat
from faceodds.index.gallery_index import EXACT_SCAN_FACES
from faceodds.index.rows import Faces
from faceodds.store import saved_blocks
from faceodds.store.contents import padded
from faceodds.store.database import Database
from faceodds.store.galleries import all_galleries
from faceodds.store.pgvector.codes import coded_gallery_ids
from faceodds.store.saved_blocks import NO_END, Block, Shelf, Span
from faceodds.store.state import read_state
from faceodds.store.write import check_fingerprint
from faceodds_model.model import Model

# A deletion zeroes a whole block, and a start pays a little for each.
FACES_PER_BLOCK = 128
# Saving waits for a pause in the writes, but no longer than this.
PATIENCE_SECONDS = 600


class IndexSaver:
    """Any number of processes may run one on the same store."""

    def __init__(self, database: Database, model: Model) -> None:
        self._database = database
        self._model = model
        self._seen_version: int | None = None
        self._saved_version: int | None = None
        self._saved_at = time.monotonic()
        self._checked: set[Shelf] = set()

    @cached_property
    def _format(self) -> BlockFormat:
        return BlockFormat(self._model)

    def save_if_due(self, background: Background) -> None:
        with self._database.read() as connection:
            version = read_state(connection).version
        is_quiet, self._seen_version = version == self._seen_version, version
        is_overdue = time.monotonic() - self._saved_at >= PATIENCE_SECONDS
        if version == self._saved_version or not (is_quiet or is_overdue):
            return
        # Noted first, so that a full disk is not tried again until a write has succeeded.
        self._saved_version = version
        self._saved_at = started = time.monotonic()
        for _ in self.steps():
            background.rest(time.monotonic() - started)
            if background.is_stopping:
                return
            started = time.monotonic()

    def steps(self) -> Iterator[None]:
        """Brings every saved index up to date, in steps of some milliseconds."""
        shelves = self._large_shelves()
        for shelf in set(shelves) - self._checked:
            yield from self._discard_unsound(shelf)
            self._checked.add(shelf)
        with self._database.read() as connection:
            has_outdated = saved_blocks.has_outdated(connection)
        if has_outdated:
            with self._database.write() as write:
                saved_blocks.discard_outdated(write)
        for shelf in shelves:
            with self._database.read() as connection:
                gaps = saved_blocks.unsaved_spans(connection, shelf)
            for gap in gaps:
                yield from self._fill(shelf, gap)

    def _large_shelves(self) -> list[Shelf]:
        sizes = {}
        with self._database.read() as connection:
            coded = coded_gallery_ids(connection)
            for gallery in all_galleries(connection):
                sizes[Shelf(gallery.id, "faces")] = 0 if gallery.id in coded else gallery.faces
                sizes[Shelf(gallery.id, "sightings")] = gallery.sightings
        return [shelf for shelf, size in sizes.items() if size > EXACT_SCAN_FACES]

    def _discard_unsound(self, shelf: Shelf) -> Iterator[None]:
        with self._database.read() as connection:
            for page in saved_blocks.pages_of_blocks(connection, shelf):
                opened = ((span, self._format.opened(one, (*shelf, *span))) for span, one in page)
                if unsound := [span for span, body in opened if not body]:
                    with self._database.write() as write:
                        saved_blocks.outdate(write, shelf, unsound)
                        saved_blocks.discard_outdated(write)
                yield

    def _fill(self, shelf: Shelf, gap: Span) -> Iterator[None]:
        """The arithmetic is done outside the write, which holds up other writers."""
        while gap.after < gap.last:
            with self._database.snapshot() as connection:
                state = read_state(connection)
                check_fingerprint(state.encoder, self._model.encoder_fingerprint)
                faces = next_faces(connection, self._model, shelf, gap)
            if not (blocks := self._blocks_of(faces, shelf, gap)):
                return
            with self._database.write() as write:
                is_saved = saved_blocks.save_blocks(write, shelf, blocks, state.version)
            yield
            if not is_saved:
                return
            gap = Span(blocks[-1].span.last, gap.last)

    def _blocks_of(self, faces: Faces, shelf: Shelf, gap: Span) -> list[Block]:
        """Of about equal size, and of whole people. A few faces at the end wait for more."""
        count = len(faces) // FACES_PER_BLOCK
        if not len(faces) or (not count and gap.last == NO_END):
            return []
        people, records = faces.person_ids, self._format.records_of(faces)
        lasts = sorted({int(part[-1]) for part in np.array_split(people, max(count, 1))})
        blocks = []
        for span in map(Span._make, pairwise([gap.after, *lasts])):
            theirs = records[slice(*people.searchsorted(span, "right"))]
            blocks.append(Block(span, padded(self._format.sealed(theirs, (*shelf, *span)))))
        return blocks
