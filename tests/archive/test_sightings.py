"""Sightings, their groups and what users said of them, through every job on a store."""

import json
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pytest
from sqlalchemy import select

from faceodds import Client
from faceodds.archive.backup import back_up
from faceodds.archive.leave_fallback import model_to_serve
from faceodds.archive.reencode import reencode
from faceodds.archive.restore import restore
from faceodds.archive.unmovable import UnmovableError
from faceodds.engine.models import adopt_model
from faceodds.engine.sighting_cache import SightingCache
from faceodds.errors import ConflictError, SetupError
from faceodds.settings import Settings
from faceodds.store import galleries, tables
from faceodds.store.contents import SIGHTING_CROP, SIGHTING_EMBEDDING, SOURCE
from faceodds.store.database import open_database
from faceodds.store.sightings import NewSighting, add_groups, add_sightings, recount_groups
from tests.archive.test_export_and_import import import_file
from tests.archive.test_reencode import stored_vectors
from tests.support.jobs import command, rewritten, unwatched
from tests.support.photos import group

_OWN = "source seen_at box quality cues embedding crop photo_hash recognised created_at"


def sightings_in(database, name, *, with_ids=True):
    """From the tables, with no row id. Without ids, a record is known by its place in its table."""
    with database.read() as connection:
        gallery = galleries.gallery_named(connection, name)

        def rows(table, *more):
            query = select(table, *more).where(table.c.gallery_id == gallery.id)
            return connection.execute(query.order_by(table.c.id)).all()

        seen = rows(tables.sightings, SOURCE, SIGHTING_EMBEDDING, SIGHTING_CROP)
        groups = rows(tables.groups)
        names = {
            row.id: row.uuid if with_ids else (kind, place)
            for kind, some in enumerate((seen, groups, rows(tables.people), rows(tables.faces)))
            for place, row in enumerate(some)
        }
        rejections = connection.execute(select(tables.rejections)).all()
    assert gallery.sightings == len(seen)
    return {
        "settings": (gallery.sighting_days, gallery.identify_keys_add_sightings),
        "groups": [(names[row.id], row.size, names.get(row.person_id)) for row in groups],
        "sightings": [
            {name: getattr(row, name) for name in _OWN.split()}
            | {name: names.get(getattr(row, name)) for name in ("id", "group_id", "face_id")}
            | {"beside": [names[one.id] for one in seen if one.photo_id == row.photo_id]}
            | {"is_not": {names[r.other_id] for r in rejections if r.sighting_id == row.id}}
            for row in seen
        ],
    }


@pytest.fixture(scope="module")
def album(server, portraits, tmp_path_factory):
    """An export of what a user made through the API, and how that lay in the store."""
    name = server.new_gallery(sighting_days=3650, identify_keys_add_sightings=True)
    with Client(server.url, server.key, gallery=name) as client:
        photos = [*portraits[0][:3], group(portraits[1][0], portraits[2][0])]
        added = client.sightings.add_each((f"é/{n}", photo) for n, photo in enumerate(photos))
        ids = [seen.sighting_id for one in added for seen in one.sightings]
        ada = client.groups.create(ids[:2]).group.group_id
        client.groups.name(ada, "Ada")
        client.groups.add(ada, ids[2:3])
        client.groups.reject(ada, ids[2:3])
        client.groups.create(ids[3:4])
        client.sightings.add("again", portraits[0][0], seen_at=datetime(1001, 1, 1, tzinfo=UTC))
    file = tmp_path_factory.mktemp("album") / "export.zip"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("faceodds.store.sighting_bulk._AT_ONCE", 2)  # It would cut the pair in two.
        said, _ = command("export", file, "--gallery", name, "--data-dir", server.data_dir)
    assert "and 6 sightings" in said
    with closing(open_database(Settings(data_dir=server.data_dir, database_url=None))) as database:
        return file, *(sightings_in(database, name, with_ids=ids) for ids in (True, False))


def test_all_of_it_survives_an_import_a_backup_and_a_restore(
    album, database, settings, sface, tmp_path
):
    file, original, anonymous = album
    for field in ("face_id", "group_id", "recognised", "is_not", "crop", "box"):
        assert any(seen[field] for seen in original["sightings"]), field
    assert max(len(seen["beside"]) for seen in original["sightings"]) == 2

    import_file(database, file, "first", sface)
    import_file(database, file, "second", sface)
    back_up(database, tmp_path / "backup.zip", unwatched, model=None, replace=False)
    database.close()
    restore(settings, tmp_path / "backup.zip", unwatched, replace=True)

    with closing(open_database(settings)) as restored:
        assert sightings_in(restored, "first") == original
        assert sightings_in(restored, "second", with_ids=False) == anonymous


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
@pytest.mark.parametrize("changes_kept", [2, 100])
def test_a_running_service_finds_what_is_imported_into_its_gallery(
    album, database, sface, monkeypatch, changes_kept
):
    monkeypatch.setattr("faceodds.store.sightings.CHANGES_KEPT", changes_kept)
    cache = SightingCache(database, sface.model)
    assert cache.index_of(1).faces == 0
    import_file(database, album[0], "default", sface)
    assert cache.index_of(1).faces == 6
    # It takes the limit on their life, but lets no further keys write.
    assert sightings_in(database, "default") == album[1] | {"settings": (3650, False)}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    "change",
    [
        {"group": "0" * 36},
        {"is_not": ["0" * 36]},
        {"source": "a\0b"},
        {"seen_at": "0001-01-01T00:00:00+14:00"},
        None,
    ],
    ids=str,
)
def test_a_damaged_export_leaves_nothing(album, database, sface, tmp_path, change):
    def changed(content):
        return change and json.dumps([one | change for one in json.loads(content)])

    with zipfile.ZipFile(album[0]) as archive:
        (part,) = (name for name in archive.namelist() if name.endswith("sightings/1.json"))
    (tmp_path / "bad.zip").write_bytes(rewritten(album[0], part, changed))
    _, error = command("import", tmp_path / "bad.zip", "--data-dir", tmp_path / "data")
    assert "is damaged" in error
    assert stored_vectors(database) == set()


def sight(database, source, faces_by_source):
    """In one group of the default gallery."""
    with database.write() as write:
        write.bind_encoder(source.reference, source.model.encoder_fingerprint)
        gallery = galleries.gallery_named(write.connection, "default")
        (group_id,) = add_groups(write, gallery.id, [None])
        new = [
            NewSighting(replace(face, photo_hash=photo), name, write.now, None, photo, group_id)
            for name, face in faces_by_source.items()
            for photo in [write.new_id()]
        ]
        add_sightings(write, gallery, new)
        recount_groups(write, [group_id])


def sources_in(database):
    return [seen["source"] for seen in sightings_in(database, "default")["sightings"]]


@pytest.mark.parametrize(
    "settings", ["sqlite", pytest.param("postgres", marks=pytest.mark.thorough)], indirect=True
)
def test_they_move_to_another_encoder_and_are_dropped_only_on_request(
    database, builtin, sface, builtin_faces, weights_dir, monkeypatch
):
    monkeypatch.setattr("faceodds.archive.reencode.SIGHTINGS_NAMED", 1)
    to_sface = partial(reencode, database, sface, weights_dir)
    (one, two), (other, late), *_ = builtin_faces
    no_crop, damaged = replace(other, crop=None), replace(other, crop=other.crop[:50])
    sight(database, builtin, {"one": one, "no crop": no_crop, "two": two, "damaged": damaged})
    before = sightings_in(database, "default")
    with pytest.raises(SetupError, match="faceodds reencode --model sface"):
        adopt_model(database, sface)
    with pytest.raises(UnmovableError, match="2 of the sightings") as refusal:
        to_sface(unwatched, drop_unmovable=False)
    (named,) = refusal.value.unmovable.first_sightings
    assert (named.source, named.reason) == ("no crop", "it has no crop")
    assert sightings_in(database, "default") == before

    def add_late(step, *_):
        if step == "Switching over" and "late" not in sources_in(database):
            sight(database, builtin, {"late": late})

    done = to_sface(add_late, drop_unmovable=True)
    assert (done.sightings, done.dropped) == (3, refusal.value.unmovable)
    after = sightings_in(database, "default")
    assert sources_in(database) == ["one", "two", "late"]
    assert after["groups"][0] == (before["groups"][0][0], 2, None)
    assert stored_vectors(database) == {seen["embedding"] for seen in after["sightings"]}
    assert SightingCache(database, sface.model).index_of(1).faces == 3


@pytest.mark.thorough
@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_store_of_sightings_alone_leaves_the_fallback_only_if_all_can_move(
    database, settings, builtin, builtin_faces, weights_dir, caplog, tmp_path
):
    settings = settings.model_copy(update={"weights_dir": weights_dir})
    face = builtin_faces[0][0]
    sight(database, builtin, {"kept.jpg": face, "secret.jpg": replace(face, crop=None)})
    assert model_to_serve(settings, database).reference == "builtin"
    assert sightings_in(database, "default")["sightings"][1]["id"] in caplog.text
    assert "secret" not in caplog.text

    file, store = tmp_path / "export.zip", ("--data-dir", settings.data_dir)
    command("export", file, *store)
    with pytest.raises(ConflictError, match=r"both have sightings of the photo '\w+\.jpg'"):
        import_file(database, file, "default", builtin)
    other = ("--data-dir", tmp_path / "other", "--model", "sface", "--weights-dir", weights_dir)
    assert "Add --reencode" in command("import", file, *other)[1]
    said, _ = command("import", file, *other, "--reencode", "--drop-unmovable")
    assert "from secret.jpg in default: it has no crop" in said
    assert "and 1 sighting into" in said
