"""Photos known by their bytes: a moved one keeps its sightings, and an erased one stays erased.

The ledger has every source that holds sightings at every step, so a scan can stop at any.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from faceodds.client.client import Client
from faceodds.folders.filing import Held
from faceodds.folders.ledger import Ledger, Sent
from faceodds.folders.outcome import Outcome
from faceodds.process.progress import OnProgress

# What the files of some sources hold now. None is a photo that never gave a sighting.
Photos = Mapping[str, Sent | None]


@dataclass(frozen=True)
class Moves:
    """`held` is kept up to date."""

    client: Client
    held: dict[str, Held]
    ledger: Ledger

    def follow(
        self, photos: Photos, gone: Iterable[str], show: OnProgress, *, again: bool
    ) -> Iterator[Outcome]:
        """An outcome for each photo that needs no sending."""
        replaced = {source for source, photo in photos.items() if self._is_replaced(source, photo)}
        newcomers = {
            source: photo
            for source, photo in photos.items()
            if photo and (source in replaced or source not in self.held)
        }
        targets, erased = self._trace(newcomers, [*gone, *replaced], again=again)
        for source in [*targets.values(), *erased]:
            if source in replaced:
                self._vacate(source, targets)
        for source in erased:
            self.ledger.put(source, newcomers[source])
            yield Outcome(source, "erased")
        for done, (origin, source) in enumerate(targets.items(), 1):
            self._move(origin, source, newcomers[source])
            show("Following moved photos", done, len(targets))
            yield Outcome(source, "moved", self.held[source].sightings)

    def _is_replaced(self, source: str, photo: Sent | None) -> bool:
        """Its sightings are known to be of other bytes than its file has now."""
        before = self.ledger.get(source) if source in self.held else None
        return before is not None and (photo is None or photo.content != before.content)

    def _trace(
        self, newcomers: Mapping[str, Sent], left: Iterable[str], *, again: bool
    ) -> tuple[dict[str, str], list[str]]:
        """Where the photo of each source that it has left is now, and which were erased."""
        held_keys = set(map(self.ledger.digest, self.held))
        origins = {self.ledger.digest(source): source for source in left}
        targets, erased = {}, []
        for source, photo in newcomers.items():
            keys = self.ledger.keys_of(photo)
            if key := next((key for key in keys if key in origins), None):
                targets[origins.pop(key)] = source
            elif again:
                self.ledger.forget_keys(set(keys) - held_keys)
            elif not held_keys.issuperset(keys):
                # Under no source, since another photo may be about to take its old one.
                self.ledger.put(f"\0{photo.content.hex()}", photo)
                erased.append(source)
        return targets, erased

    def _vacate(self, source: str, targets: dict[str, str]) -> None:
        """Sightings that have somewhere to go step aside first, since files may swap names."""
        if source in targets and (sent := self.ledger.get(source)):
            aside = f"{source.rpartition('/')[0]}/moving-{secrets.token_hex(8)}"
            self._move(source, aside, sent)
            targets[aside] = targets.pop(source)
        else:  # Its file was written over.
            self.client.sightings.erase(source=source)
            del self.held[source]

    def _move(self, origin: str, source: str, photo: Sent) -> None:
        self.ledger.put(source, photo._replace(stamp=b""))
        self.client.sightings.move(origin, source)
        self.held[source] = self.held.pop(origin)
        self.ledger.forget(origin)
        self.ledger.put(source, photo)
