from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import pytest

from faceodds.engine.audit_log import AuditLog
from faceodds.records import AuditFilter, Paging
from faceodds.settings import Settings
from faceodds.store.audit import list_audit
from faceodds.store.database import open_database
from tests.support.costly import wait_until
from tests.support.jobs import command
from tests.support.server import Server, body_of, problem_of
from tests.support.stores import *  # noqa: F403


@pytest.fixture
def audited(server):
    return server.new_gallery(audit_decisions=True)


def entries(server, **filters):
    return body_of(server.http.get("/v1/audit", params=filters))["items"]


def stored_entries(database, **filters):
    with database.read() as connection:
        return list_audit(connection, AuditFilter(**filters), Paging(10_000)).items


def test_a_decision_is_logged_with_its_rate_and_limit(server, audited, portraits, tmp_path):
    server.ask("enroll", portraits[0][0], person="Ada", gallery=audited)
    stranger = {"image": portraits[1][0], "gallery": audited}
    verdict = server.ask("verify", **stranger, person="Ada", max_false_match_rate=0.999)
    (nearest,) = server.ask("identify", **stranger)["faces"][0]["candidates"]
    wait_until(lambda: len(entries(server, gallery=audited)) == 4)
    identified, verified, enrolled, _ = entries(server, gallery=audited)
    assert [
        (one["detail"], one["false_match_rate"], one["max_false_match_rate"])
        for one in (identified, verified, enrolled)
    ] == [
        ("no_match", nearest["false_match_rate"], 0.0001),
        ("match" if verdict["match"] else "no_match", verdict["false_match_rate"], 0.999),
        (None, None, None),
    ]

    command("backup", tmp_path / "backup.zip", "--data-dir", server.data_dir)
    command("restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "new")
    with closing(open_database(Settings(data_dir=tmp_path / "new", database_url=None))) as restored:
        (kept,) = stored_entries(restored, gallery=audited, action="verify")
    assert kept.model_dump(mode="json") == verified


def test_the_log_is_filtered_by_time_gallery_person_key_and_action(server, gallery, portraits):
    key = server.new_key("enroll")
    ada = server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)["person_id"]
    between = datetime.now(timezone(timedelta(hours=-7))).isoformat()
    bob = server.ask("enroll", portraits[1][0], person="Bob", gallery=gallery, key=key["key"])
    bob = bob["person_id"]
    for filters, expected in [
        ({}, [bob, ada, None]),
        ({"since": between}, [bob]),
        ({"until": between}, [ada, None]),
        ({"until": between, "action": "enroll"}, [ada]),
        ({"person_id": ada}, [ada]),
        ({"key_id": key["key_id"]}, [bob]),
    ]:
        assert [one["person_id"] for one in entries(server, gallery=gallery, **filters)] == expected
    for time in ("2027-01-01T00:00:00", "yesterday", "0001-01-01T00:00:00+14:00"):
        refusal = server.http.get("/v1/audit", params={"since": time})
        assert problem_of(refusal) == (422, "invalid_field")


def test_an_audited_search_does_not_wait_for_a_writer(server, audited, portraits):
    server.ask("enroll", portraits[0][0], person="Ada", gallery=audited)
    store = open_database(Settings(data_dir=server.data_dir, database_url=None))
    with closing(store), store.write():
        for _ in range(3):
            assert server.ask("identify", portraits[0][1], gallery=audited)["faces"][0]["match"]
    wait_until(lambda: len(entries(server, gallery=audited, action="identify")) == 3)


@pytest.mark.thorough
def test_decisions_that_a_lock_holds_up_at_shutdown_are_counted_in_the_log(tmp_path, portraits):
    with Server(tmp_path / "data", "--model=builtin") as own:
        audited = own.new_gallery(audit_decisions=True)
        own.ask("enroll", portraits[0][0], person="Ada", gallery=audited)
        store = open_database(Settings(data_dir=own.data_dir, database_url=None))
        with closing(store), store.write():
            for _ in range(3):
                own.ask("identify", portraits[0][1], gallery=audited)
            own.stop()
    assert "3 decisions may miss the audit log" in own.log


def test_old_entries_go_only_if_asked(database):
    for days, count in ((40, 2500), (20, 3)):
        with database.write() as write:
            write.now = datetime.now(UTC) - timedelta(days=days)
            for _ in range(count):
                write.audit("enroll")
    by_default = AuditLog(database, Settings().audit_days)
    with by_default.running():
        by_default.add(stored_entries(database)[:1])
    assert len(stored_entries(database)) == 2504
    with AuditLog(database, 30).running():
        wait_until(lambda: len(stored_entries(database)) <= 4)
    assert len(stored_entries(database)) == 4
