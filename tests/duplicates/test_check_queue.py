"""Checks across processes that share a store, stop and die."""

import signal
import time
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from faceodds.defaults import DEFAULT_FALSE_PAIRS
from faceodds.duplicates.pairs import MOST_PAIRS_IN_GROUP, PAIR, in_groups
from faceodds.settings import Settings
from faceodds.store import jobs, tables
from faceodds.store.database import open_database
from faceodds.store.faces import NewFace
from faceodds.store.galleries import gallery_named
from faceodds.store.people import NewPerson, add_people
from tests.duplicates.test_checks import enroll, grouped, items, run_check, wait_until_over
from tests.support import postgres
from tests.support.server import Server, body_of, problem_of


def store_of(server):
    return open_database(Settings(data_dir=server.data_dir, database_url=None))


@pytest.fixture
def held(server, gallery):
    """A check that another process holds: its path, and a way to have that process die."""
    database = store_of(server)
    with database.write() as write:
        budget = {"max_false_pairs": DEFAULT_FALSE_PAIRS}
        jobs.queue_job(write, gallery_named(write.connection, gallery), "check", budget)
        check = jobs.claim_job(write)

    def die(earlier_deaths=0):
        with database.write() as write:
            long_ago = write.now - jobs.LEASE - timedelta(seconds=1)
            its_row = update(tables.jobs).where(tables.jobs.c.id == check.id)
            write.connection.execute(its_row.values(updated_at=long_ago, deaths=earlier_deaths))

    path = f"/v1/galleries/{gallery}/checks/{check.uuid}"
    yield path, die
    server.http.delete(path)
    database.close()


def test_a_check_is_left_to_its_process_and_taken_over_when_that_dies(
    server, gallery, held, portraits
):
    path, die = held
    for label, photo in zip(("a", "b"), portraits[0], strict=False):
        server.ask("enroll", photo, person=label, gallery=gallery)
    start = f"/v1/galleries/{gallery}/checks"
    again = body_of(server.http.post(start))
    assert (f"{start}/{again['check_id']}", again["state"]) == (path, "running")
    other_budget = server.http.post(start, json={"max_false_pairs": 7})
    assert problem_of(other_budget) == (409, "check_in_progress")
    assert problem_of(server.http.get(f"{path}/duplicates")) == (409, "check_not_done")
    die()
    assert wait_until_over(server, path)["state"] == "done"
    assert grouped(server, path) == [["a", "b"]]


def test_a_check_that_keeps_killing_its_process_fails(server, held):
    path, die = held
    die(earlier_deaths=jobs.MOST_DEATHS - 1)
    check = wait_until_over(server, path)
    assert check["state"] == "failed"
    assert "died" in check["failure"]


@pytest.mark.slow
def test_shutdown_hands_a_check_back_and_two_workers_finish_it(tmp_path, weights_dir, portraits):
    options = (tmp_path / "data", "--weights-dir", weights_dir)
    with Server(*options) as first:
        for label, photo in zip(("a", "b"), portraits[0], strict=False):
            first.ask("enroll", photo, person=label)
        (face,) = first.ask("embed", portraits[1][0])["faces"]
        rng, database = np.random.default_rng(0), store_of(first)
        strangers = rng.normal(0, np.std(face["embedding"]), (60_000, 128)).astype(np.float32)
        with database.write() as write:
            crowd = [NewPerson(str(n), faces=[NewFace(row)]) for n, row in enumerate(strangers)]
            add_people(write, gallery_named(write.connection, "default"), crowd)
        budget = {"max_false_pairs": 100_000}  # The default lists only the plainest among so many.
        check_id = body_of(first.http.post("/v1/galleries/default/checks", json=budget))["check_id"]
        path = f"/v1/galleries/default/checks/{check_id}"
        while body_of(first.http.get(path))["progress"] == 0:
            time.sleep(0.05)
        first.stop(signal.SIGTERM)
    with database.read() as connection:
        left = jobs.job_that_is_due(connection)
    database.close()
    assert (left.uuid, left.state, left.deaths) == (check_id, "queued", 0)
    with Server(*options, "--workers", 2) as second:
        assert wait_until_over(second, path)["people"] == len(strangers) + 2
        assert ["a", "b"] in grouped(second, path)


@pytest.mark.slow
def test_on_postgresql_one_replica_answers_for_the_others_check(tmp_path, weights_dir, portraits):
    ada, bob, cy = portraits[:3]
    with postgres.any_server() as host, postgres.new_database(host) as url:
        env = {"FACEODDS_DATABASE_URL": url, "FACEODDS_API_KEY": "k" * 32}
        one, other = (Server(tmp_path / n, "--weights-dir", weights_dir, env=env) for n in "ab")
        with one, other:
            gallery = one.new_gallery()
            roll = {"ada": ada[:1], "ada 2": ada[1:2], "bob": bob[:1], "cy": [cy[0], bob[1]]}
            for label, photos in roll.items():
                enroll(one, gallery, label, *photos)
            check = run_check(one, gallery)
            assert grouped(other, check) == [["ada", "ada 2"]]
            (misfit,) = items(other, f"{check}/misfits")
            assert (misfit["person"], misfit["looks_like"]["person"]) == ("cy", "bob")
            assert other.http.delete(f"/v1/galleries/{gallery}").status_code == 204


def pair_table(links):
    table = np.zeros(len(links), PAIR)
    table["people"] = np.sort(np.array(links, np.int64).reshape(-1, 2))
    return table


@given(st.lists(st.frozensets(st.integers(1, 14), min_size=2, max_size=2), max_size=15))
def test_groups_are_the_linked_people_in_the_order_of_their_surest_pairs(links):
    expected = []
    for link in links:
        touched = [group for group in expected if group & link]
        if not touched:
            expected.append(set(link))
            continue
        touched[0].update(link, *touched[1:])
        expected = [group for group in expected if group is touched[0] or not group & touched[0]]
    found = in_groups(pair_table([list(link) for link in links]))
    assert len(found) == len(set(links))
    ranks = range(1, found["rank"].max(initial=0) + 1)
    assert [set(found["people"][found["rank"] == rank].flat) for rank in ranks] == expected


def test_a_huge_group_is_listed_in_parts():
    star = [[0, person] for person in range(1, 2 * MOST_PAIRS_IN_GROUP + 2)]
    sizes = np.bincount(in_groups(pair_table(star))["rank"])[1:]
    assert sizes.tolist() == [MOST_PAIRS_IN_GROUP, MOST_PAIRS_IN_GROUP, 1]
