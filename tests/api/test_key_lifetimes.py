"""Keys that expire, and keys that are rotated."""

import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from faceodds import Client
from faceodds.access.first_key import ensure_admin_key, id_in_key_file, rotate_with_file
from faceodds.calls import KeyRotation
from faceodds.errors import UnauthorizedError
from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.keys import digest_of, live_grants
from tests.support.jobs import command
from tests.support.server import Server, bearer, body_of, problem_of


def from_now(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


def works(server, key):
    return server.http.get("/v1/key", headers=bearer(key["key"])).is_success


def rotate(server, key, **fields):
    return server.http.post(f"/v1/keys/{key['key_id']}/rotate", json=fields or None)


def grants_in(data_dir):
    with closing(open_database(Settings(data_dir=data_dir))) as store, store.read() as connection:
        return live_grants(connection)


def test_a_key_stops_when_it_expires_or_its_grace_ends(server):
    expiring, old = (
        server.new_key("identify", expires_at=from_now(seconds=2)),
        server.new_key("enroll"),
    )
    new = body_of(rotate(server, old, grace_seconds=2))
    assert problem_of(rotate(server, old, grace_seconds=2)) == (409, "key_revoked")
    assert [works(server, key) for key in (expiring, old, new)] == [True, True, True]
    time.sleep(2)
    assert [works(server, key) for key in (expiring, old, new)] == [False, False, True]


@pytest.mark.parametrize(
    "expiry", ["2020-01-01T00:00Z", "2999-01-01T00:00", "9999-12-31T23:59-12:00"]
)
def test_an_expiry_lies_ahead_and_has_a_zone(server, expiry):
    reply = server.http.post("/v1/keys", json={"name": "x", "expires_at": expiry})
    assert problem_of(reply) == (422, "invalid_field")


def test_rotation_keeps_the_rights_and_the_lifetime(server, gallery):
    old = server.new_key("enroll", galleries=[gallery], rate_limit=99, expires_at=from_now(days=30))
    new = body_of(rotate(server, old))
    same = ("name", "role", "galleries", "rate_limit")
    assert [new[name] for name in same] == [old[name] for name in same]
    assert old["expires_at"] < new["expires_at"] < from_now(days=30)
    assert (works(server, old), works(server, new)) == (False, True)
    assert problem_of(rotate(server, old)) == (409, "key_revoked")
    assert (server.data_dir / "api-key").read_text().strip() == server.key


def test_the_first_key_is_rotated_in_its_file_and_its_expiry_is_backed_up(tmp_path):
    settings = Settings(data_dir=tmp_path / "data")
    with closing(open_database(settings)) as database:
        ensure_admin_key(database, settings.key_file)
    output, _ = command("keys", "rotate", "--expires-in-days=9", "--data-dir", settings.data_dir)
    secret = settings.key_file.read_text().strip()
    grants = grants_in(settings.data_dir)
    assert list(grants) == [digest_of(secret)]
    assert grants[digest_of(secret)].expires_at
    assert secret not in output
    command("backup", tmp_path / "backup.zip", "--data-dir", settings.data_dir)
    command("restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "restored")
    assert grants.items() <= grants_in(tmp_path / "restored").items()


def test_the_key_file_stays_good_wherever_a_rotation_fails(tmp_path):
    def rotate_first_key(write):
        key_id = id_in_key_file(write.connection, settings.key_file)
        return rotate_with_file(write, key_id, KeyRotation(), settings.key_file).key

    settings = Settings(data_dir=tmp_path / "data")
    with closing(open_database(settings)) as database:
        first = ensure_admin_key(database, settings.key_file)
        database.before_commit = lambda write: 1 / 0
        with pytest.raises(ZeroDivisionError), database.write() as write:
            rotate_first_key(write)
        assert settings.key_file.read_text().strip() == first
        assert ensure_admin_key(database, settings.key_file) == first

        database.before_commit = lambda write: write.after_commit.clear()  # As a crash would.
        with database.write() as write:
            second = rotate_first_key(write)
        assert ensure_admin_key(database, settings.key_file) == second
        assert settings.key_file.read_text().strip() == second


def test_a_revoked_first_key_gets_a_hint_that_runs_as_pasted(tmp_path, monkeypatch):
    monkeypatch.delenv("FACEODDS_API_KEY", raising=False)
    with (
        Server(tmp_path / "data", "--model=builtin") as own,
        Client(data_dir=own.data_dir) as client,
    ):
        first = client.keys.own().key_id
        client.keys.rotate(first)
        client.keys.create("another", role="admin")
        said, _ = command("keys", "revoke", client.keys.own().key_id, "--data-dir", own.data_dir)
        with pytest.raises(UnauthorizedError, match="no longer works") as refused:
            client.model()
        assert refused.value.detail in said
        subprocess.run(refused.value.detail.partition("with: ")[2], shell=True, check=True)
        assert client.keys.own().role == "admin"
