"""One gallery's sightings, through the API."""

import time
import zlib
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.galleries import gallery_named
from faceodds.store.sightings import NewSighting, add_sightings
from tests.support.photos import as_base64
from tests.support.server import body_of


def source_of(photo):
    return f"{photo.parent.name}/{photo.name}"


class Collection:
    def __init__(self, server, name=None, **settings):
        self.server, self.name = server, name or server.new_gallery(**settings)
        self.path = f"/v1/galleries/{self.name}"

    def send(self, call, image=None, **fields):
        return self.server.send(f"galleries/{self.name}/{call}", image, **fields)

    def request(self, method, call, json=None, **query):
        return self.server.http.request(method, f"{self.path}/{call}", json=json, params=query)

    def post(self, call, **fields):
        return body_of(self.request("POST", call, fields))

    def get(self, call, **query):
        return body_of(self.request("GET", call, **query))

    def items(self, call, **query):
        pages = [self.get(call, **query)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(self.get(call, **query, cursor=cursor))
        return [item for page in pages for item in page["items"]]

    def add(self, *albums):
        """Photos by their paths, which also give their sources."""
        photos = [photo for album in albums for photo in album]
        items = [{"image": as_base64(photo), "source": source_of(photo)} for photo in photos]
        added = self.post("sightings/batch", items=items)["items"]
        return [seen for item in added for seen in item["result"]["sightings"]]

    def add_photo(self, photo, source="photo", **fields):
        return body_of(self.send("sightings", photo, source=source, **fields))["sightings"]

    def enroll(self, label, photo):
        return self.server.ask("enroll", photo, person=label, gallery=self.name)

    def identify(self, photo):
        match = self.server.ask("identify", photo, gallery=self.name)["faces"][0]["match"]
        return match and match["person"]

    def store(self, source, photos):
        """Straight into the SQLite store, each photo's source with its `NewFace`s."""
        settings = Settings(data_dir=self.server.data_dir, database_url=None)
        with closing(open_database(settings)) as database, database.write() as write:
            write.bind_encoder(source.reference, source.model.encoder_fingerprint)
            new = []
            for name, faces in photos.items():
                photo_id, photo_hash = write.new_id(), zlib.crc32(name.encode())
                hashed = (replace(face, photo_hash=photo_hash) for face in faces)
                new += (NewSighting(face, name, write.now, None, photo_id) for face in hashed)
            add_sightings(write, gallery_named(write.connection, self.name), new)

    def group(self, seconds=120, pause=0.02):
        path = f"groupings/{self.post('groupings')['grouping_id']}"
        deadline = time.monotonic() + seconds
        while not (grouping := self.get(path))["finished_at"] and time.monotonic() < deadline:
            time.sleep(pause)
        assert grouping["state"] == "done", self.server.log
        return grouping

    def sources_by(self, field):
        found = defaultdict(set)
        for seen in self.items("sightings"):
            found[seen[field]].add(seen["source"])
        return dict(found)

    def seen_in(self, photo):
        (seen,) = self.items("sightings", source=source_of(photo))
        return seen

    def found(self, photo=None, **fields):
        reply = body_of(self.send("sightings/search", photo, **fields))
        return {seen["source"] for seen in reply["sightings"]}


def sources(*albums):
    return {source_of(photo) for album in albums for photo in album}
