import re
import uuid

from tests.api.compreface.dialect import Dialect, fault_of

SUBJECTS = "recognition/subjects"


def test_no_described_route_answers_without_a_key(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    operations = [
        (method, path, operation)
        for path in paths
        if path.startswith("/api/v1")
        for method, operation in paths[path].items()
    ]
    assert len(operations) == 18
    with Dialect(server, None) as keyless:
        for method, path, operation in operations:
            assert operation["tags"] == ["CompreFace"]
            assert operation["security"] == [{"compreface_key": []}]
            url = server.url + re.sub(r"\{\w+\}", str(uuid.uuid4()), path)
            assert fault_of(keyless.request(method, url)) == (400, 20)


def test_wrong_keys_get_their_codes(server):
    revoked = server.new_key("enroll")
    server.http.delete(f"/v1/keys/{revoked['key_id']}")
    for key, fault in [
        (str(uuid.uuid4()), (404, 10)),
        (revoked["key"], (404, 10)),
        ("word", (400, 26)),
    ]:
        assert fault_of(Dialect(server, key).get(SUBJECTS)) == fault
        link = f"static/{key}/images/{uuid.uuid4()}"
        assert fault_of(Dialect(server, None).get(link)) == fault


def test_a_key_selects_its_gallery_and_sees_no_other(dialect, dialect_for, server, portraits):
    image_id = dialect.add("Ada", portraits[0][0])
    other = dialect_for("admin", [server.new_gallery()])

    assert other.subjects() == other.result("recognition/recognize", portraits[0][0])[0]["subjects"]
    assert other.subjects() == []
    assert other.get(f"recognition/faces/{image_id}/img").content == b""
    assert fault_of(other.upload(f"recognition/faces/{image_id}/verify", portraits[0][0]))[1] == 44
    assert fault_of(other.delete(f"recognition/faces/{image_id}"))[1] == 44
    assert other.delete(SUBJECTS).json() == {"deleted": 0}
    assert dialect.subjects() == ["Ada"]


def test_an_untied_key_gets_the_default_gallery(server, client):
    name, untied = uuid.uuid4().hex, Dialect(server, server.key)
    untied.post(SUBJECTS, json={"subject": name})
    assert client.in_gallery("default").people.find(name).faces == 0
    assert untied.delete(f"{SUBJECTS}/{name}").status_code == 200


def test_a_key_whose_gallery_is_unclear_or_gone_gets_none(dialect_for, server, gallery):
    several, one = dialect_for("enroll", [gallery, server.new_gallery()]), dialect_for("enroll")
    assert fault_of(several.get(SUBJECTS)) == (403, 10)
    server.http.delete(f"/v1/galleries/{gallery}")
    assert fault_of(one.get(SUBJECTS)) == (404, 10)


def test_roles_hold(dialect, dialect_for, portraits):
    photo, reader = portraits[0][0], dialect_for("identify")
    image_id = dialect.add("Ada", photo)
    assert reader.result("recognition/recognize?face_plugins=landmarks", photo)[0]["subjects"]
    for reply in [
        reader.upload("recognition/faces?subject=Ada", photo),
        reader.upload("detection/detect?face_plugins=age,calculator", photo),
        reader.post("recognition/embeddings/recognize", json={"embeddings": [[1.0]]}),
        reader.get(SUBJECTS),
        reader.get(f"static/{reader.key}/images/{image_id}"),
        reader.delete("recognition/faces?subject=Ada"),
        dialect.delete(SUBJECTS),
        dialect.delete(f"{SUBJECTS}/"),
    ]:
        assert fault_of(reply) == (403, 10)
    assert dialect_for("admin").delete(SUBJECTS).json() == {"deleted": 1}
    assert dialect.subjects() == []


def test_a_rate_limit_holds(server):
    limited = Dialect(server, server.new_key("enroll", rate_limit=1)["key"])
    first, second = (limited.get("recognition/faces") for _ in range(2))
    assert (first.status_code, fault_of(second)) == (200, (429, 0))
    assert int(second.headers["retry-after"]) > 0


def test_browsers_may_call_it_and_nobody_may_migrate(dialect, server):
    keyless = Dialect(server, None)
    preflight = keyless.options("recognition/recognize")
    assert preflight.status_code == 204
    assert "x-api-key" in preflight.headers["access-control-allow-headers"]
    for reply in (preflight, dialect.get(SUBJECTS), keyless.get(SUBJECTS)):
        assert reply.headers["access-control-allow-origin"] == "*"
    assert "access-control-allow-origin" not in server.http.get("/v1/model").headers

    assert keyless.get("config").json()["clientMaxFileSize"] == 32 << 20
    assert keyless.get("consistence/status").json()["status"] == "OK"
    for reply in (keyless.post("migrate"), dialect.post("migrate"), dialect.patch(SUBJECTS)):
        assert fault_of(reply) == (404, 0)
