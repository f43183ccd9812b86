"""Fills an index from its saved blocks, and from the faces themselves where there is none."""

from collections.abc import Iterator
from functools import cached_property

from faceodds.index.block_format import BlockFormat
from faceodds.index.gallery_index import GalleryIndex
from faceodds.index.rows import Faces
from faceodds.store.database import Reader
from faceodds.store.saved_blocks import NO_END, Shelf, Span, pages_of_blocks
from faceodds.store.searchable import faces_of_next_people
from faceodds.store.sighting_faces import next_sighted_faces
from faceodds_model.model import Model

_NEXT_FACES = {"faces": faces_of_next_people, "sightings": next_sighted_faces}


def next_faces(connection: Reader, model: Model, shelf: Shelf, span: Span) -> Faces:
    """Those of the span's first few thousand people or sightings. None means that it is empty."""
    return _NEXT_FACES[shelf.kind](connection, model, shelf.gallery_id, span)


class IndexLoader:
    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def _format(self) -> BlockFormat:
        return BlockFormat(self._model)

    def load(self, connection: Reader, shelf: Shelf) -> GalleryIndex:
        """In short reads. Outside a snapshot, the caller follows the change log afterwards."""
        index = GalleryIndex(self._model)
        for gap in self._add_saved(connection, shelf, index):
            after = gap.after
            while len(faces := next_faces(connection, self._model, shelf, Span(after, gap.last))):
                index.add(faces.face_ids, faces.person_ids, faces.templates)
                after = int(faces.person_ids[-1])
        return index

    def _add_saved(self, connection: Reader, shelf: Shelf, index: GalleryIndex) -> Iterator[Span]:
        """Yields the spans that no sound block covers."""
        after = 0
        for page in pages_of_blocks(connection, shelf):
            bodies = []
            for span, content in page:
                if body := self._format.opened(content, (*shelf, *span)):
                    if after < span.after:
                        yield Span(after, span.after)
                    bodies.append(body)
                    after = span.last
            self._format.add_to(index, bodies)
        yield Span(after, NO_END)
