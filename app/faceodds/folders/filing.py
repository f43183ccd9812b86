"""Under which root a gallery has a folder's photos: a source is that root and the photo's name.

The root is the folder's own path, unless it was scanned at another before it moved. A path alone
proves nothing, since drives take turns at one mount point. So the photos are compared as well.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from faceodds.client.photos import bytes_of
from faceodds.errors import ConflictError, InvalidInputError
from faceodds.folders.ledger import Ledger
from faceodds.folders.taken import time_taken
from faceodds.folders.tree import Tree
from faceodds.sighting_records import Sighting

_PHOTOS_COMPARED = 20


class Held(NamedTuple):
    """What a gallery has of one source."""

    sightings: int
    seen_at: datetime
    added_at: datetime


def held_by_source(sightings: Iterable[Sighting]) -> dict[str, Held]:
    held: dict[str, Held] = {}
    for seen in sightings:
        count, _, added_at = held.get(seen.source) or (0, None, seen.created_at)
        held[seen.source] = Held(count + 1, seen.seen_at, max(added_at, seen.created_at))
    return held


@dataclass(frozen=True)
class Filing:
    tree: Tree
    held: dict[str, Held]
    ledger: Ledger

    def root(self, *, to_prune: bool = False) -> str:
        """Raises where a wrong guess would erase sightings."""
        own, shared = self.tree.root, self._names_by_root()
        if self._share_unchanged(own, shared.pop(own, [])) or self._was_rearranged():
            return own
        roots = (root for source in self.held for root, _ in _cuts(source))
        sizes = Counter(root for root in roots if root == own or root in shared)
        for root, names in sorted(shared.items(), key=lambda item: -len(item[1])):
            if self._has_moved_from(root, names, sizes[root]):
                if to_prune:
                    raise self._in_doubt(f"seems to have moved here from {root}", root)
                return root
        if sizes[own] > 1:  # One file that has changed says nothing about its folder.
            raise self._in_doubt("has none of the photos that were scanned there before", own)
        return own

    def _names_by_root(self) -> dict[str, list[str]]:
        """The names of the tree's photos that sources have after each root."""
        names = defaultdict(list)
        for source in self.held:
            for root, name in _cuts(source):
                if name in self.tree.photos:
                    names[root].append(name)
        return names

    def _was_rearranged(self) -> bool:
        """It has photos that were scanned at this path, under whatever names. By a sample."""
        keys = {self.ledger.digest(one) for one in self.held if one.startswith(self.tree.root)}
        for name in _sample(list(self.tree.photos)) if keys else ():
            with suppress(InvalidInputError):
                photo = self.ledger.entry_for(bytes_of(self.tree.photos[name]))
                if keys.intersection(self.ledger.keys_of(photo)):
                    return True
        return False

    def _has_moved_from(self, root: str, names: list[str], size: int) -> bool:
        """Most of that root's photos are here, and no longer there."""
        if self._share_unchanged(root, names) * len(names) <= size / 2:
            return False
        was_here = self.ledger.has_folder(root)  # Otherwise the root is anybody's text.
        return not (was_here and self._share_unchanged(root, names, Path(root)))

    def _share_unchanged(self, root: str, names: list[str], folder: Path | None = None) -> float:
        """By a sample."""
        sample = _sample(names)
        paths = (self.tree.photos[name].relative_to(self.tree.folder) for name in sample)
        unchanged = sum(
            self._is_as_scanned((folder or self.tree.folder) / path, root + name)
            for name, path in zip(sample, paths, strict=True)
        )
        return unchanged / max(len(sample), 1)

    def _is_as_scanned(self, path: Path, source: str) -> bool:
        try:
            if sent := self.ledger.get(source):
                return self.ledger.digest(bytes_of(path)) == sent.content
            return time_taken(bytes_of(path), path.stat().st_mtime) == self.held[source].seen_at
        except (OSError, InvalidInputError):
            return False

    def _in_doubt(self, finding: str, root: str) -> ConflictError:
        return ConflictError(
            "folder_in_doubt",
            f"{self.tree.folder} {finding}, so nothing was done. If it is that same folder, add "
            f"--as {root}. If it is another, add --as with a name of its own.",
        )


def _sample(names: list[str]) -> list[str]:
    return names[:: len(names) // _PHOTOS_COMPARED + 1]


def _cuts(source: str) -> Iterator[tuple[str, str]]:
    """Each way to part it into a root and a name."""
    at = 0
    while at := source.find("/", at) + 1:
        yield source[:at], source[at:]
