from contextlib import closing

from faceodds.archive.backup import back_up
from faceodds.archive.restore import restore
from faceodds.records import Paging
from faceodds.store import galleries, people
from faceodds.store.database import open_database
from faceodds.store.different_people import pairs_in, tell_apart
from faceodds.store.people import NewPerson
from tests.support.jobs import command, unwatched


def differing(connection, gallery, label):
    gallery_id = galleries.gallery_named(connection, gallery).id
    person = people.person_labelled(connection, gallery_id, label)
    return [one.person for one in people.list_different(connection, person, Paging(9)).items]


def test_different_people_survive_a_restore_and_an_import_and_go_with_their_gallery(
    database, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr("faceodds.store.bulk._FACES_AT_ONCE", 2)  # Pairs then span parts.
    with database.write() as write:
        gallery = galleries.gallery_named(write.connection, "default")
        a, _, c, d = people.add_people(write, gallery, [NewPerson(label) for label in "abcd"])
        tell_apart(write, c, [a, d])
    back_up(database, tmp_path / "backup.zip", unwatched, model=None, replace=False)
    copy = settings.model_copy(update={"data_dir": tmp_path / "copy", "database_url": None})
    restore(copy, tmp_path / "backup.zip", unwatched, replace=False)
    command("export", tmp_path / "export.zip", "--data-dir", copy.data_dir)
    command("import", tmp_path / "export.zip", "--data-dir", copy.data_dir, "--gallery", "again")
    with closing(open_database(copy)) as restored, restored.read() as connection:
        for name in ("default", "again"):
            found = [differing(connection, name, label) for label in "abcd"]
            assert found == [["c"], [], ["a", "d"], ["c"]]
    with database.write() as write:
        galleries.empty_gallery(write, gallery)
        assert pairs_in(write.connection, gallery.id) == []
