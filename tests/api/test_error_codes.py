"""Each route answers with the codes that it lists. `support/documented.py` checks the reverse."""

import base64
import json
import re
import socket
from http.client import HTTPResponse

from faceodds.api.error_codes import CODES
from tests.support.collection import Collection
from tests.support.documented import codes_of, operations_of
from tests.support.photos import blank, encoded, group, opened
from tests.support.server import bearer, body_of

# These need a failing machine, or a store or a request at its limits. Other tests bring them about.
COSTLY = {
    *("request_timeout", "internal_error", "store_damaged", "store_gone", "storage_full", "busy"),
    *("database_unavailable", "model_changed", "background_failing", "gallery_changed"),
    *("too_many_faces", "reply_too_large", "ambiguous_label", "check_in_progress"),
    *("check_not_done", "sighting_exists", "headers_too_large"),
}
FILTERS = {"unknown_person": "person_id", "unknown_group": "group_id"}
BY_LABEL = "unknown_person", "bad_label"
HUGE_IMAGE = b"P5 20000 20000 255 "


def text(photo):
    return base64.b64encode(photo).decode()


class Scene:
    """A sound call of each route, and for each code a way to spoil it."""

    def __init__(self, server, portraits):
        self.server, http = server, server.http
        gallery, twin = server.new_gallery(keep_crops=False), server.new_gallery()
        photo, other_photo = (photos[0] for photos in portraits[:2])
        for place in (twin, gallery):
            ada = server.ask("enroll", photo, person="Ada", gallery=place, metadata=big("a"))
        bob = server.ask("enroll", other_photo, person="Bob", gallery=gallery, metadata=big("b"))
        http.delete(f"/v1/galleries/{gallery}/people/{bob['person_id']}/faces/{bob['face_id']}")
        revoked, spent = server.new_key("admin"), server.new_key("admin", rate_limit=1)["key"]
        http.delete(f"/v1/keys/{revoked['key_id']}")
        http.get("/v1/key", headers=bearer(spent))
        image, embedded = text(photo.read_bytes()), server.ask("embed", photo)
        vector = {"image": None, "embedding": embedded["faces"][0]["embedding"]}
        self.ids = ada | {"gallery": gallery, "check_id": "none", "key_id": revoked["key_id"]}
        self.ids["other_id"] = ada["person_id"]
        self.fields = {"image": image, "other": image, "person": "Ada", "gallery": gallery}
        self.fields |= {"name": twin, "items": [{}], "person_id": bob["person_id"]}
        self.ids |= {"grouping_id": "none", "edit_id": "none"}
        self.fields["new_source"] = "gate"
        self.fields |= {"source": "door", "sighting_ids": ["none"], "group_id": "none"}
        self._add_groups(Collection(server, gallery), portraits)
        low = server.new_key("identify")["key"]
        tied = server.new_key("admin", galleries=[server.new_gallery()])["key"]
        as_json = {"Content-Type": "application/json"}
        self.ways = {
            "missing_key": {"headers": {"Authorization": ""}},
            "invalid_key": {"headers": bearer(revoked["key"])},
            "role_too_low": {"headers": bearer(low), "fields": vector},
            "gallery_not_allowed": {"headers": bearer(tied)},
            "rate_limited": {"headers": bearer(spent)},
            "bad_json": {"content": b"{", "headers": as_json},
            "bad_multipart": {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
            "unsupported_body": {"content": b"x"},
            "repeated_field": {"files": [("image", b"x"), ("image", b"x")]},
            "field_in_query": {"params": {"gallery": "x"}},
            "invalid_field": {"params": {"misspelt": 1}},
            "unknown_weights": {"content": b"x"},
            "unknown_gallery": {
                "ids": {"gallery": "none"},
                "fields": {"gallery": "none", "galleries": ["none"]},
            },
            "unknown_person": {"ids": {"person_id": "none"}, "fields": {"person": "Nobody"}},
            "unknown_face": {"ids": {"face_id": "none"}},
            "unknown_sighting": {"ids": {"sighting_id": "none"}},
            "unknown_group": {"ids": {"group_id": "none"}},
            "edit_outdated": {"ids": {"edit_id": self.outdated_edit}},
            "unknown_key": {"ids": {"key_id": "none"}},
            "default_gallery": {"ids": {"gallery": "default"}, "fields": {"name": "renamed"}},
        }
        spoilt = {
            "not_this_person": {"image": text(other_photo.read_bytes())},
            "face_exists": {"person": "Cy", "unique_face": True},
            "person_has_no_faces": {"person": "Bob"},
            "person_exists": {"person": "Bob", "gallery": twin},
            "same_person": {"person_id": ada["person_id"]},
            "same_group": {"group_id": self.ids["group_id"]},
            "different_names": {"group_id": self.other_group},
            "key_exists": {"key": revoked["key"]},
            "image_too_large": {"image": text(HUGE_IMAGE)},
            "unsupported_image": {"image": text(b"just some words")},
            "missing_image": {"image": None},
            "bad_base64": {"image": "photo.jpg"},
            "empty_image": {"image": ""},
            "damaged_image": {"image": text(photo.read_bytes()[:500])},
            "invalid_eyes": {"eyes": [[9, 9], [9, 9]]},
            "no_face": {"image": text(blank())},
            "several_faces": {"image": text(group(photo, other_photo)), "face": "only"},
            "poor_quality": {
                "image": text(encoded(opened(photo).resize((14, 17)))),
                "is_crop": True,
            },
            "bad_label": {"person": " ", "name": " "},
            "bad_metadata": {"metadata": {"a": "a" * 20_000}},
            "bad_embedding": vector | {"embedding": [1], "encoder": embedded["encoder"]},
            "wrong_encoder": vector,
            "image_and_embedding": vector | {"image": image},
            "unknown_measure": {"measure": "none"},
            "no_explanation": {"explain": True, "measure": "cosine"},
        }
        self.ways |= {code: {"fields": fields} for code, fields in spoilt.items()}
        self.schemas = body_of(http.get("/openapi.json"))["components"]["schemas"]

    def _add_groups(self, collection, portraits):
        """Three strangers with a group each. The last two are named, so were edited twice."""
        (seen,) = collection.add(portraits[1][:1])
        made = collection.post("groups", sighting_ids=[seen["sighting_id"]])
        self.unnamed_group, edits = made["group"]["group_id"], []
        for number in (3, 2):
            (seen,) = collection.add(portraits[number][:1])
            edits.append(collection.post("groups", sighting_ids=[seen["sighting_id"]]))
            collection.post(f"groups/{edits[-1]['group']['group_id']}/name", person=f"No. {number}")
        self.other_group, self.outdated_edit = edits[0]["group"]["group_id"], edits[1]["edit_id"]
        self.ids |= {"sighting_id": seen["sighting_id"], "group_id": edits[1]["group"]["group_id"]}

    def provoke(self, method, path, operation, code):
        way = dict(self.ways.get(code, {}))
        if (operation["operationId"], code) == ("move_face", "unknown_person"):
            way = {"fields": {"person_id": "none"}}
        url = path.format(**self.ids | way.pop("ids", {}))
        if code == "request_too_large":
            return self._announce_too_much(method, url)
        fields, known = self.fields | way.pop("fields", {}), self._fields_of(operation)
        fields["images"] = [fields["image"]] * 2
        body = {name: value for name, value in fields.items() if name in known}
        body = self._one_of(operation["operationId"], code, body)
        if method != "POST" and code in FILTERS and f"{{{FILTERS[code]}}}" not in path:
            way = {"params": {FILTERS[code]: "none"}}
        if code == "invalid_field" and known:
            way, body = {}, {"misspelt": 1}
        if code == "bad_label" and method == "GET":
            way = {"params": {"person": " "}}
        if path.endswith("/crops"):
            way.setdefault("params", {"ids": self.ids["face_id"]})
        if (operation["operationId"], code) == ("add_face", "face_exists"):
            url = url.replace(self.ids["person_id"], self.fields["person_id"])
        if "requestBody" in operation and not {"content", "files"} & way.keys():
            way["json"] = body
        reply = self.server.http.request(method, url, **way)
        return reply.status_code, reply.is_error and reply.json()["code"]

    def _one_of(self, name, code, body):
        """Some calls take only one of several fields."""
        unwanted = {
            "search_sightings": ["person_id", "image" if code in BY_LABEL else "person"],
            "name_group": ["person" if code == "unknown_person" else "person_id"],
            "merge_groups": ["group_id" if code == "unknown_sighting" else "sighting_ids"],
        }.get(name, ())
        if name == "merge_groups" and code == "not_this_person":
            body["group_id"] = self.unnamed_group
        if (name, code) == ("name_group", "unknown_person"):
            body["person_id"] = "none"
        return {field: value for field, value in body.items() if field not in unwanted}

    def _fields_of(self, operation):
        content = operation.get("requestBody", {}).get("content", {})
        schema = content.get("application/json", {}).get("schema", {})
        return self.schemas.get(schema.get("$ref", "").split("/")[-1], schema).get("properties", ())

    def _announce_too_much(self, method, url):
        head = f"Host: x\r\nAuthorization: Bearer {self.server.key}\r\nContent-Length: {2**30}"
        with socket.create_connection(("127.0.0.1", self.server.port)) as connection:
            connection.sendall(f"{method} {url} HTTP/1.1\r\n{head}\r\n\r\n".encode())
            with HTTPResponse(connection) as reply:
                reply.begin()
                return reply.status, json.load(reply)["code"]


def big(name):
    """Metadata that fits, though two of them do not."""
    return json.dumps({name: "x" * 9000})


def test_every_route_answers_with_each_code_that_it_lists(server, portraits):
    scene = Scene(server, portraits)
    untrue = [
        (method, path, code, got)
        for method, path, operation in operations_of(server.url)
        for status, code in sorted(codes_of(operation))
        if code not in COSTLY
        and (got := scene.provoke(method, path, operation, code)) != (status, code)
    ]
    assert untrue == []


def test_every_code_belongs_to_a_route_and_every_named_route_exists(server):
    operations = [operation for *_, operation in operations_of(server.url)]
    listed = set().union(*map(codes_of, operations))
    assert listed == {(status, code.name) for status in CODES for code in CODES[status]}
    marks = {mark for codes in CODES.values() for code in codes for mark in code.marks.split()}
    names = {mark for mark in marks if re.fullmatch("[a-z]+_[a-z_]+", mark)}
    assert names <= {operation["operationId"] for operation in operations}
