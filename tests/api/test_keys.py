import json
import re
import stat

from tests.support.server import bearer, body_of, problem_of, run_faceodds


def test_the_first_key_is_private_hashed_and_not_logged(server):
    for name in ("api-key", "faceodds.sqlite"):
        assert stat.S_IMODE((server.data_dir / name).stat().st_mode) == 0o600
    stored = b"".join(file.read_bytes() for file in server.data_dir.glob("faceodds.sqlite*"))
    assert server.key.encode() not in stored
    assert server.key not in server.log
    assert str(server.data_dir / "api-key") in server.log


def test_an_identify_key_may_not_send_embeddings(server, portraits):
    embedded = server.ask("embed", portraits[0][0])
    vector = {"embedding": embedded["faces"][0]["embedding"], "encoder": embedded["encoder"]}
    for role, status in (("identify", 403), ("enroll", 200)):
        headers = bearer(server.new_key(role)["key"])
        assert server.http.post("/v1/identify", json=vector, headers=headers).status_code == status


def test_a_tied_key_stays_inside_its_gallery(server, gallery, portraits):
    key = server.new_key("admin", galleries=[gallery])["key"]
    headers, photo = bearer(key), portraits[0][0]
    assert server.send("identify", photo, gallery=gallery, key=key).status_code == 200
    listed = body_of(server.http.get("/v1/galleries", headers=headers))["items"]
    assert [found["name"] for found in listed] == [gallery]
    refused = [
        server.send("identify", photo, key=key),
        server.send("identify", photo, gallery="nowhere", key=key),
        server.http.post("/v1/keys", json={"name": "wider", "role": "admin"}, headers=headers),
        server.http.post(
            f"/v1/galleries/{gallery}/merge", json={"gallery": "default"}, headers=headers
        ),
        server.http.get("/v1/audit", headers=headers),
        server.http.get("/metrics", headers=headers),
    ]
    server.http.delete(f"/v1/galleries/{gallery}")
    server.http.post("/v1/galleries", json={"name": gallery})
    refused.append(server.send("identify", photo, gallery=gallery, key=key))
    assert {problem_of(reply) for reply in refused} == {(403, "gallery_not_allowed")}


def test_a_rate_limit_holds_for_that_key_alone(server):
    headers = bearer(server.new_key("identify", rate_limit=1)["key"])
    first, second = (server.http.get("/v1/galleries", headers=headers) for _ in range(2))
    assert first.status_code == 200
    assert problem_of(second) == (429, "rate_limited")
    assert 0 < int(second.headers["retry-after"]) <= 60
    assert server.http.get("/v1/galleries").status_code == 200


def test_the_command_makes_lists_and_revokes_keys_under_a_running_service(server, portraits):
    where = ("--data-dir", server.data_dir)
    made = run_faceodds("keys", "create", "[bold]door", *where)
    key, key_id = made.stdout.strip(), re.search(r"[0-9a-f-]{36}", made.stderr)[0]
    assert server.send("detect", portraits[0][0], key=key).status_code == 200
    listed = run_faceodds("keys", "list", *where, env={"COLUMNS": 200}).stdout
    assert f"{key_id}  [bold]door" in listed
    assert key not in listed
    assert run_faceodds("keys", "revoke", key_id, *where).returncode == 0
    assert problem_of(server.send("detect", portraits[0][0], key=key)) == (401, "invalid_key")


def test_the_audit_log_says_which_key_did_what_by_id_alone(server, portraits):
    gallery, made = server.new_gallery(audit_decisions=True), server.new_key("enroll")
    fields = {"gallery": gallery, "key": made["key"]}
    face = server.ask("enroll", portraits[0][0], person="Secret Name", **fields)
    server.ask("identify", portraits[0][1], **fields)
    server.ask("identify", portraits[1][1], **fields)
    person = f"/v1/galleries/{gallery}/people/{face['person_id']}"
    server.http.get(f"/v1/galleries/{gallery}/people", params={"person": "Secret Name"})
    server.http.delete(person, headers=bearer(made["key"]))
    entries = body_of(server.http.get("/v1/audit", params={"gallery": gallery}))["items"]
    assert [(e["action"], e["key_id"], e["person_id"], e["detail"]) for e in entries[:4]] == [
        ("delete_person", made["key_id"], face["person_id"], None),
        ("identify", made["key_id"], None, "no_match"),
        ("identify", made["key_id"], face["person_id"], "match"),
        ("enroll", made["key_id"], face["person_id"], None),
    ]
    assert "Secret" not in json.dumps(entries) + server.log


def test_decisions_are_not_audited_unless_the_gallery_asks(server, gallery, portraits):
    server.ask("identify", portraits[0][1], gallery=gallery)
    entries = body_of(server.http.get("/v1/audit", params={"gallery": gallery}))["items"]
    assert [entry["action"] for entry in entries] == ["create_gallery"]
