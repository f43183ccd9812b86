"""`AsyncClient` shares its plans with `Client`, so these tests are of how it carries them out."""

import asyncio
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from faceodds import AsyncClient, errors
from tests.support.listener import listener

BUSY = {"title": "Service Unavailable", "status": 503, "code": "busy", "detail": "Full."}
TYPED = """
from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from faceodds import AsyncClient, Client
from faceodds.records import Person
from faceodds.results import Enrollment

async def use(blocking: Client, awaited: AsyncClient) -> None:
    assert_type(blocking.enroll("Ada", b"", force=True), Enrollment)
    assert_type(await awaited.enroll("Ada", b"", force=True), Enrollment)
    assert_type(blocking.people.list(), Iterator[Person])
    assert_type(awaited.in_gallery("staff").people.list("ada"), AsyncIterator[Person])
    await awaited.enroll("Ada", b"", forse=True)  # type: ignore[call-arg]
"""


def test_it_enrolls_identifies_lists_and_raises(server, gallery, portraits):
    async def use():
        async with AsyncClient(server.url, server.key, gallery=gallery) as client:
            entries = [(f"p{n}", photos[0]) for n, photos in enumerate(portraits[:3])]
            *enrolled, refused = await client.enroll_many([*entries, ("x", "missing.jpg")])
            assert refused.code == "unreadable_photo"
            found = await asyncio.gather(*(client.identify(some[1]) for some in portraits[:3]))
            assert [one.faces[0].match.person for one in found] == ["p0", "p1", "p2"]
            await client.people.delete(enrolled[0].person_id)
            assert [person.person async for person in client.people.list()] == ["p1", "p2"]
            with pytest.raises(errors.NotFoundError):
                await client.people.find("p0")
            key = await client.keys.create("door", expires_at=datetime.now(UTC) + timedelta(1))
            assert (await client.keys.rotate(key.key_id)).expires_at > key.expires_at

    asyncio.run(use())


def test_cancelling_stops_the_batches_that_wait_to_be_sent_again():
    async def use(busy):
        async with AsyncClient(busy.url, "key") as client:
            job = asyncio.create_task(client.enroll_many((f"p{n}", b"x") for n in range(40)))
            while len(busy.requests) < 2:
                await asyncio.sleep(0.01)
            job.cancel()
            with pytest.raises(asyncio.CancelledError):
                await job
            assert asyncio.all_tasks() == {asyncio.current_task()}

    with listener(lambda request: (503, BUSY, ("Retry-After", "60"))) as busy:
        asyncio.run(use(busy))
    assert len(busy.requests) == 2


@pytest.mark.sdk
def test_a_type_checker_knows_which_calls_are_awaited():
    pytest.importorskip("mypy")
    run = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--config-file=", "-c", TYPED],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
