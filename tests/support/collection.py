"""One gallery's sightings, through the API."""

import time
from collections import defaultdict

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
        page = self.get(call, **query)
        cursor = page["next_cursor"]
        return page["items"] + (self.items(call, **query | {"cursor": cursor}) if cursor else [])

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

    def group(self):
        path = f"groupings/{self.post('groupings')['grouping_id']}"
        deadline = time.monotonic() + 120
        while not (grouping := self.get(path))["finished_at"] and time.monotonic() < deadline:
            time.sleep(0.02)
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
