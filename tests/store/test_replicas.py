"""Two real services on one PostgreSQL."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.models import adopt_model, choose_model
from faceodds.errors import SetupError, UnavailableError
from faceodds.settings import Settings
from faceodds.store.database import open_database
from tests.support.churn import Churn
from tests.support.postgres import PASSWORD, Cluster
from tests.support.server import Server, bearer, body_of, problem_of
from tests.support.writers import Writers, made_up_embeddings

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def replicas(cluster, tmp_path_factory, weights_dir):
    """They start together on an empty database."""
    env = {"FACEODDS_DATABASE_URL": cluster.url, "FACEODDS_API_KEY": "k" * 40}
    folder = tmp_path_factory.mktemp("replicas")
    pair = [Server(folder / name, "--weights-dir", weights_dir, env=env) for name in "ab"]
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(Server.start, pair))
        yield pair
    finally:
        for replica in pair:
            replica.stop()


@contextmanager
def opened(cluster):
    with closing(open_database(Settings(database_url=cluster.url))) as database:
        yield database


@pytest.mark.parametrize("pairs", [16, pytest.param(1000, marks=pytest.mark.slow)])
def test_what_one_replica_acknowledged_holds_in_the_others_next_answer(replicas, sface, pairs):
    gallery, model = replicas[0].new_gallery(), sface.model
    common = {"gallery": gallery, "encoder": model.encoder_fingerprint}

    def named(replica, face):
        (found,) = body_of(replica.http.post("/v1/identify", json=face))["faces"]
        return [candidate["person_id"] for candidate in found["candidates"]]

    def enroll_and_delete(number):
        one, other = replicas if number % 2 else reversed(replicas)
        face = common | {"embedding": made_up_embeddings(model, number)[0].tolist()}
        enrolled = body_of(one.http.post("/v1/enroll", json=face | {"person": str(number)}))
        assert named(other, face)[0] == enrolled["person_id"]
        url = f"/v1/galleries/{gallery}/people/{enrolled['person_id']}"
        assert one.http.delete(url).status_code == 204
        assert enrolled["person_id"] not in named(other, face)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(enroll_and_delete, range(pairs)))


def test_a_key_revoked_on_one_replica_is_refused_by_the_other(replicas):
    one, other = replicas
    key = one.new_key("identify")
    assert other.http.get("/v1/model", headers=bearer(key["key"])).status_code == 200
    assert one.http.delete(f"/v1/keys/{key['key_id']}").is_success
    assert other.http.get("/v1/model", headers=bearer(key["key"])).status_code == 401


def test_an_outage_gives_503_and_ends_with_no_error_at_all(cluster, replicas, retrained, portraits):
    replica, photo = replicas[0], portraits[0][0]
    gallery = replica.new_gallery()
    replica.ask("enroll", photo, person="Ada", gallery=gallery)

    def burst():
        with ThreadPoolExecutor(6) as pool:
            replies = pool.map(lambda _: replica.http.get("/v1/galleries"), range(18))
            return {reply.status_code for reply in replies}

    assert burst() == {200}
    cluster.stop()
    try:
        refused = replica.send("identify", photo, gallery=gallery)
        assert problem_of(refused) == (503, "database_unavailable")
        assert "Retry-After" in refused.headers
        assert replica.http.get("/health").status_code == 503
    finally:
        cluster.start()
    assert burst() == {200}
    assert replicas[1].ask("identify", photo, gallery=gallery)["faces"][0]["match"]
    assert "Database error" in replica.log
    assert PASSWORD not in replica.log

    # The replicas take their locks again, which keep other models out.
    with opened(cluster) as database, database.read() as connection:
        deadline = time.monotonic() + 60
        while not database.is_attended(connection):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        with pytest.raises(SetupError, match="stop every replica first"):
            adopt_model(database, retrained)


@pytest.mark.parametrize("rounds", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_a_killed_replica_or_database_loses_no_acknowledged_write(cluster, replicas, sface, rounds):
    writers = Writers(sface.model)
    assert replicas[0].http.delete("/v1/galleries/default").status_code == 204
    for number in range(rounds):
        victim = replicas[number % 2]
        with writers.writing_to(*replicas):
            writers.wait_for(4)
            victim.stop(signal.SIGKILL)
            writers.wait_for(4)
            cluster.stop("immediate")
            cluster.start()
            writers.wait_for(4)
        victim.start()
    with opened(cluster) as database:
        writers.check(database)


def test_a_pooled_connection_that_a_restart_closed_is_never_used(cluster):
    with opened(cluster) as database:
        with database.read(), database.read():
            pass
        cluster.stop()
        cluster.start()
        with database.read() as first, database.read() as second:
            assert [one.exec_driver_sql("SELECT 1").scalar() for one in (first, second)] == [1, 1]


@pytest.mark.parametrize("enrolled", [0, 5])
def test_another_model_is_refused_until_every_process_has_stopped(
    database, settings, sface, builtin, retrained, enrolled
):
    with closing(open_database(settings)) as first, closing(open_database(settings)) as second:
        adopt_model(first, sface)
        adopt_model(second, sface)
        if enrolled:
            Churn(first, sface).run(enrolled, growth=100, wholesale=0)
        with pytest.raises(SetupError, match="reencode" if enrolled else "A service is running"):
            adopt_model(database, builtin)
        first.close()
        with pytest.raises(SetupError, match="A service is running"):
            adopt_model(database, retrained)
    # Like one that lost its lock in an outage, and is back.
    cut_off = GalleryCache(database, sface.model)
    adopt_model(database, retrained)
    if enrolled:
        assert choose_model(settings, database).reference == retrained.reference
    with pytest.raises(UnavailableError, match="another model"):
        cut_off.catch_up()
