"""Labels that differ only in no-break or zero-width spaces, in new stores and in format 1."""

import hashlib
import unicodedata
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import insert, update

from faceodds import labels
from faceodds.archive.backup import back_up
from faceodds.archive.leave_fallback import model_to_serve
from faceodds.archive.restore import restore
from faceodds.engine.fallback import fallback_of
from faceodds.errors import ConflictError, InvalidInputError
from faceodds.records import Paging
from faceodds.store import tables
from faceodds.store.contents import padded
from faceodds.store.database import open_database
from faceodds.store.people import list_people, person_labelled
from faceodds.store.state import read_state
from tests.support.jobs import command, unwatched
from tests.support.server import body_of, problem_of

STORED = ["Ada King", "Ada\u00a0King", "Bo\u200b", "Cy\u00a0D", "Cy\u202fD", "\u200b"]


@pytest.fixture
def migrated(settings, monkeypatch):
    """A store on `builtin` whose labels were written as format 1 wrote them."""
    with monkeypatch.context() as patch:
        patch.setattr("faceodds.store.migrations.upgrade.FORMAT", "0001")
        with closing(open_database(settings)) as old, old.read() as connection:
            for row_id, label in enumerate(STORED, 10):
                folded = label.casefold().encode()
                content = padded(label.encode() + b"\0" + folded)
                connection.execute(insert(tables.texts).values(id=row_id, content=content))
                person = insert(tables.people).values(
                    id=row_id,
                    uuid=f"{row_id:036}",
                    gallery_id=1,
                    label_slot=row_id,
                    label_bucket=int.from_bytes(hashlib.blake2b(folded, digest_size=3).digest()),
                    suspended=False,
                    created_at=datetime.now(UTC),
                )
                connection.execute(person)
            connection.execute(update(tables.galleries).values(people=len(STORED)))
            connection.execute(update(tables.state).values(last_id=100, model="builtin"))
    with closing(open_database(settings)) as database:
        yield database


def assert_all_are_apart_and_reachable(database):
    with database.read() as connection:
        assert [person_labelled(connection, 1, label).label for label in STORED] == STORED
        assert person_labelled(connection, 1, "Bo").label == "Bo\u200b"
        with pytest.raises(ConflictError, match="Spell one exactly"):
            person_labelled(connection, 1, "Cy D")
        assert len(list_people(connection, 1, Paging(9), search="cy d").items) == 2
        assert read_state(connection).model_choice == "unrecorded"


def test_stored_labels_survive_the_migration_a_restore_and_an_import(migrated, settings, tmp_path):
    assert_all_are_apart_and_reachable(migrated)
    back_up(migrated, tmp_path / "backup.zip", unwatched, model=None, replace=False)
    restored, imported = (
        settings.model_copy(update={"data_dir": tmp_path / name, "database_url": None})
        for name in ("restored", "imported")
    )
    restore(restored, tmp_path / "backup.zip", unwatched, replace=False)
    command("export", tmp_path / "export.zip", "--data-dir", restored.data_dir)
    command("import", tmp_path / "export.zip", "--data-dir", imported.data_dir)
    for copy in (restored, imported):
        with closing(open_database(copy)) as database:
            assert_all_are_apart_and_reachable(database)


def test_a_store_of_format_1_on_builtin_is_told_and_not_moved(migrated, settings, weights_dir):
    settings = settings.model_copy(update={"weights_dir": weights_dir})
    source = model_to_serve(settings, migrated)
    assert source.reference == "builtin"
    assert "are ready" in fallback_of(settings, migrated, source).instructions()


def test_an_unseen_space_makes_no_second_person_and_nothing_else_is_folded(
    server, gallery, portraits
):
    def enroll(label):
        return server.ask("enroll", portraits[0][0], person=label, gallery=gallery)

    first = enroll("Ada\u00a0King")
    for label in ("Ada King", "\ufeffAda\u202fKing", "Ada \u200bKing"):
        again = enroll(label)
        assert (again["person"], again["created"]) == ("Ada\u00a0King", False)
        assert again["also_matches"] is None
    others = [enroll(label) for label in ("ada king", "Ada  King", "Ada K\u200ding", "AdaKing")]
    assert len({one["person_id"] for one in (first, *others)}) == 5

    def rename(person):
        path = f"/v1/galleries/{gallery}/people/{person['person_id']}"
        return server.http.patch(path, json={"person": "Ada King"})

    assert problem_of(rename(others[0])) == (409, "person_exists")
    assert body_of(rename(first))["person"] == "Ada King"


def test_a_label_that_cannot_fit_is_refused_before_it_is_composed(monkeypatch):
    longest = "\u1f82" * 255
    assert labels.clean_label(unicodedata.normalize("NFD", longest)) == longest
    monkeypatch.setattr(labels, "unicodedata", None)
    with pytest.raises(InvalidInputError, match="the limit is 255"):
        labels.clean_label("a" + "\u0301" * 40_000 + "\u0316" * 40_000)
