import itertools
import os
from pathlib import Path

import pytest

from faceodds.folders.ledger import Ledger


@pytest.fixture
def album(scan, client, folder_of, portraits):
    """Of four people. The first has a name, and the last was erased."""
    folder = folder_of("album", {f"day/{n}.pgm": portraits[n][0] for n in range(4)})
    scan(folder)
    (first,) = client.sightings.list(source=f"{folder}/day/0.pgm")
    client.groups.name(client.groups.create([first.sighting_id]).group_id, "Ada")
    client.sightings.erase(source=f"{folder}/day/3.pgm")
    return folder


def by_content(client):
    """Each sighting but for its source, under the bytes that are at that source."""
    found = list(client.sightings.list())
    described = {
        Path(seen.source).read_bytes(): seen.model_dump(exclude={"source"}) for seen in found
    }
    assert len(described) == len(found)
    return described


def rename(folder, names):
    contents = {new: (folder / old).read_bytes() for old, new in names.items()}
    for old in names:
        (folder / old).unlink()
    for new, content in contents.items():
        (folder / new).parent.mkdir(exist_ok=True)
        (folder / new).write_bytes(content)


def test_moved_photos_keep_their_sightings_and_erased_ones_stay_erased(scan, client, album):
    before = by_content(client)
    for old, new in (
        ("day/{}.pgm", "night/{}.pgm"),
        ("night/{}.pgm", "{}.pgm"),
        ("{}.pgm", "x{}.pgm"),
    ):
        rename(album, {old.format(n): new.format(n) for n in range(4)})
        assert list(scan(album, "--prune").values()) == ["moved"] * 3 + ["erased"]
        assert by_content(client) == before
    for second, photo in enumerate(album.glob("*.pgm")):
        os.utime(photo, (second, second))
    assert list(scan(album).values()) == ["unchanged"] * 3 + ["erased"]
    assert by_content(client) == before

    (album / "x0.pgm").replace(album / "x1.pgm")
    assert list(scan(album).values()) == ["moved", "unchanged", "erased"]
    assert {seen.source[-6:]: seen.person for seen in client.sightings.list()} == {
        "x1.pgm": "Ada",
        "x2.pgm": None,
    }
    assert len(by_content(client)) == 2


@pytest.mark.parametrize(
    "steps",
    [0, *(pytest.param(n, marks=pytest.mark.thorough) for n in (3, 4, 5, 6, 13, 14, 15, 16))],
)
def test_files_may_swap_names_and_the_scan_may_stop_at_any_step(
    run, scan, client, album, monkeypatch, steps
):
    before, change, taken = by_content(client), Ledger._change, itertools.count(1)

    def stopping(*arguments):
        if next(taken) == steps:
            raise KeyboardInterrupt
        change(*arguments)

    rename(album, {f"day/{n}.pgm": f"day/{(n + 1) % 4}.pgm" for n in range(4)})
    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "_change", stopping)
        assert run("scan", album, "--no-group").status == (130 if steps else 0)
    assert scan(album)["0.pgm"] == "erased"
    assert by_content(client) == before
