"""Bring a gallery's sightings up to date with a folder. It can be stopped at any moment."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from faceodds.client.client import Client
from faceodds.client.photos import bytes_of
from faceodds.client.sightings import SourcedPhoto
from faceodds.errors import FaceoddsError, InvalidInputError
from faceodds.folders.filing import Held
from faceodds.folders.ledger import Ledger, Sent
from faceodds.folders.moves import Moves
from faceodds.folders.outcome import Outcome, State
from faceodds.folders.taken import time_taken
from faceodds.folders.tree import Tree
from faceodds.limits import MAX_FACES_PER_PHOTO
from faceodds.process.progress import OnProgress
from faceodds.sighting_records import AddedSightings, Sighting


@dataclass(frozen=True)
class Scan:
    """`encoder` is the service's: another may find faces where this one found none."""

    client: Client
    tree: Tree
    root: str
    held: dict[str, Held]
    ledger: Ledger
    encoder: str
    min_face_size: int
    again: bool  # also add the photos whose sightings were erased

    def gone(self) -> list[Outcome]:
        return [
            Outcome(source, "gone", held.sightings)
            for source, held in self.held.items()
            if source.startswith(self.root) and self.tree.lacks(source.removeprefix(self.root))
        ]

    def prune(self, gone: Outcome) -> Outcome:
        self.ledger.forget(gone.source)  # If the file comes back, it is new.
        erased = self.client.sightings.erase(source=gone.source).erased
        return Outcome(gone.source, "pruned", erased)

    def sort_out(self) -> tuple[list[Outcome], list[str]]:
        """The outcomes of the photos that need no reading, and the names of those that do."""
        settled, due = [], []
        for name, path in self.tree.photos.items():
            sent = self.ledger.get(self.root + name)
            if sent and not self.again and self._is_current(sent, path):
                settled.append(self._as_before(self.root + name, sent))
            else:
                due.append(name)
        return settled, due

    def follow_moves(self, names: Sequence[str], show: OnProgress) -> Iterator[Outcome]:
        """The outcomes of those that are known by their bytes. Call it before `send`."""
        photos: dict[str, Sent | None] = {}
        for done, name in enumerate(names, 1):
            path = self.tree.photos[name]
            with suppress(OSError, InvalidInputError):  # Sending it will tell why.
                stamp, photo = self._stamp(path), None
                if self.ledger.knows_size(path.stat().st_size):
                    photo = self.ledger.entry_for(bytes_of(path), stamp)._replace(has_faces=True)
                    show("Looking for moved photos", done, len(names))
                photos[self.root + name] = photo
        if any(photos.values()):
            show("Looking for moved photos", len(names), len(names))
            moves = Moves(self.client, self.held, self.ledger)
            gone = [one.source for one in self.gone()]
            yield from moves.follow(photos, gone, show, again=self.again)

    def send(self, names: Iterable[str], parallel: int) -> Iterator[Outcome]:
        """A file enters the ledger only once the service has stored it."""
        # Each file in order: what the ledger is to hold of it, or why it could not be read.
        read: deque[tuple[str, Sent] | Outcome] = deque()
        replies = self.client.sightings.add_each(
            self._photos(names, read), parallel=parallel, min_face_size=self.min_face_size
        )
        for reply in replies:
            while isinstance(first := read.popleft(), Outcome):
                yield first
            yield self._settle(*first, reply)
        yield from (left for left in read if isinstance(left, Outcome))

    def _photos(
        self, names: Iterable[str], read: deque[tuple[str, Sent] | Outcome]
    ) -> Iterator[SourcedPhoto]:
        for name in names:
            source, path = self.root + name, self.tree.photos[name]
            try:
                # Before reading, so that a change meanwhile shows at the next scan.
                stamp, modified = self._stamp(path), path.stat().st_mtime
                content = bytes_of(path)
            except (OSError, InvalidInputError) as error:
                self.tree.check_still_there()
                cause = f"{error.strerror}." if isinstance(error, OSError) else error.detail
                read.append(Outcome(source, "failed", note=cause))
                continue
            read.append((source, self.ledger.entry_for(content, stamp)))
            yield SourcedPhoto(source, content, {"seen_at": time_taken(content, modified)})

    def _settle(self, source: str, sent: Sent, reply: AddedSightings | FaceoddsError) -> Outcome:
        if isinstance(reply, FaceoddsError):
            if isinstance(reply, InvalidInputError):  # It is the file's fault, and will stay so.
                self.ledger.put(source, sent._replace(refusal=reply.detail))
            return Outcome(source, "failed", note=reply.detail)
        faces, held = len(reply.sightings), self.held.get(source)
        state: State = "added" if reply.created else "unchanged" if faces else "no_face"
        if held and (reply.created or held.sightings != faces):
            state = self._keep_one_version(source, reply.sightings)
        self.ledger.put(source, sent._replace(has_faces=faces > 0))
        return Outcome(source, state, faces)

    def _keep_one_version(self, source: str, new: Sequence[Sighting]) -> State:
        """The old if it has the same faces, as after a new caption, since users have sorted it."""
        new_ids = {seen.sighting_id for seen in new}
        old = [s for s in self.client.sightings.list(source=source) if s.sighting_id not in new_ids]
        is_same = _places_of(old) == _places_of(new)
        doomed = [seen.sighting_id for seen in (new if is_same else old)]
        # In one call for each photo, since a remnant would pass for a whole version.
        for start in range(0, len(doomed), MAX_FACES_PER_PHOTO):
            self.client.sightings.erase(ids=doomed[start : start + MAX_FACES_PER_PHOTO])
        return "unchanged" if is_same else "changed"

    def _as_before(self, source: str, sent: Sent) -> Outcome:
        if sent.refusal:
            return Outcome(source, "failed", note=sent.refusal)
        if held := self.held.get(source):
            return Outcome(source, "unchanged", held.sightings)
        return Outcome(source, "erased" if sent.has_faces else "no_face")

    def _is_current(self, sent: Sent, path: Path) -> bool:
        try:
            return sent.stamp == self._stamp(path)
        except OSError:
            return False

    def _stamp(self, path: Path) -> bytes:
        file = path.stat()
        facts = file.st_size, file.st_mtime_ns, self.encoder, self.min_face_size
        return self.ledger.digest(repr(facts))


def _places_of(sightings: Sequence[Sighting]) -> list[str]:
    return sorted(seen.model_dump_json(include={"seen_at", "box"}) for seen in sightings)
