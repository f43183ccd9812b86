import json
from contextlib import closing

import numpy as np
import pytest

from faceodds.archive.arrival import Import
from faceodds.archive.container import MANIFEST, reading_archive
from faceodds.archive.crop_encoder import CropEncoder
from faceodds.archive.export import export_gallery
from faceodds.archive.importing import import_gallery
from faceodds.archive.parts import ExportManifest
from faceodds.archive.unmovable import UnmovableError
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.errors import ConflictError, InvalidInputError, UnavailableError
from faceodds.records import AuditFilter, Paging
from faceodds.settings import Settings
from faceodds.store import galleries
from faceodds.store.audit import list_audit
from faceodds.store.database import open_database
from faceodds.store.faces import NewFace
from tests.support.churn import Churn, contents_of, view_of
from tests.support.jobs import enroll, rewritten, unwatched


@pytest.fixture(scope="module")
def exported(tmp_path_factory, sface):
    folder = tmp_path_factory.mktemp("exported")
    with closing(open_database(Settings(data_dir=folder, database_url=None))) as database:
        churn = Churn(database, sface, seed=5).run(80, growth=16, wholesale=0)
        with database.write() as write:
            default = galleries.gallery_named(write.connection, "default")
            galleries.update_gallery(write, default, {"max_false_match_rate": 1e-6})
        churn.file = folder / "export.zip"
        export_gallery(database, "default", churn.file, unwatched, replace=False)
        yield churn


def import_file(database, path, name, source, *, crops=None, drop=False, watch=unwatched):
    with reading_archive(path, "export") as archive:
        gallery = archive.json(MANIFEST, ExportManifest).gallery
        return import_gallery(database, Import(archive, gallery, name, source, crops, drop), watch)


def actions_in(database, gallery):
    with database.read() as connection:
        return [
            entry.action
            for entry in list_audit(connection, AuditFilter(gallery), Paging(limit=1)).items
        ]


def test_a_gallery_moves_with_its_ids_and_rate_and_both_ends_are_audited(exported, database, sface):
    model = sface.model
    cache = GalleryCache(database, model)
    import_file(database, exported.file, "default", sface, watch=lambda *_: cache.catch_up())
    assert contents_of(database) == exported.galleries
    assert view_of(cache, model) == view_of(GalleryCache(database, model), model)
    assert cache.galleries["default"].max_false_match_rate == 1e-6
    assert actions_in(exported.database, "default") == ["export_gallery"]
    assert actions_in(database, "default") == ["import_gallery"]


def test_a_second_import_is_refused_in_the_same_gallery_and_copied_into_another(
    exported, database, sface
):
    everyone = exported.galleries["default"]
    import_file(database, exported.file, "staff", sface)
    with pytest.raises(ConflictError, match="both have somebody labelled"):
        import_file(database, exported.file, "staff", sface)
    assert contents_of(database) == {"default": {}, "staff": everyone}

    import_file(database, exported.file, "copy", sface)
    copy = contents_of(database)["copy"]
    assert not copy.keys() & everyone.keys()
    for ours, theirs in zip(copy.values(), everyone.values(), strict=True):
        assert (ours.label, set(ours.faces.values())) == (theirs.label, set(theirs.faces.values()))


def test_a_large_gallery_goes_in_parts_and_an_interruption_leaves_nothing(
    sqlite_settings, sface, tmp_path
):
    def interrupt(_step, done, _total):
        if done:
            raise KeyboardInterrupt

    features = np.random.default_rng(0).standard_normal((800, 3, sface.model.dimension)) / 2
    with closing(open_database(sqlite_settings)) as database:
        enroll(database, sface, {str(n): [*map(NewFace, own)] for n, own in enumerate(features)})
        file = tmp_path / "export.zip"
        assert export_gallery(database, "default", file, unwatched, replace=False).parts == 3
        with pytest.raises(KeyboardInterrupt):
            import_file(database, file, "copy", sface, watch=interrupt)
        assert list(contents_of(database)) == ["default"]
        import_file(database, file, "copy", sface)
        assert GalleryCache(database, sface.model).galleries["copy"].index.faces == 2400


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("0.bin", lambda content: np.float32("nan").tobytes() + content[4:]),
        ("0.json", lambda text: json.dumps([one | {"label": "x"} for one in json.loads(text)])),
        ("0.json", lambda text: json.dumps([one | {"label": " "} for one in json.loads(text)])),
    ],
)
def test_an_export_with_what_no_enrollment_could_store_is_refused(
    exported, sqlite_settings, sface, tmp_path, part, change
):
    (tmp_path / "bad.zip").write_bytes(rewritten(exported.file, f"galleries/1/{part}", change))
    with closing(open_database(sqlite_settings)) as database:
        with pytest.raises(InvalidInputError, match="is damaged"):
            import_file(database, tmp_path / "bad.zip", "default", sface)
        assert contents_of(database) == {"default": {}}


def test_another_encoders_faces_come_in_only_from_their_crops(
    exported, sqlite_settings, sface, builtin, builtin_faces, weights_dir, tmp_path
):
    file, (ada, bob, *_) = tmp_path / "builtin.zip", builtin_faces
    with closing(open_database(Settings(data_dir=tmp_path / "old", database_url=None))) as old:
        enroll(old, builtin, {"Ada": ada, "Bob": [NewFace(bob[0].embedding), bob[1]]})
        export_gallery(old, "default", file, unwatched, replace=False)
        with pytest.raises(UnavailableError, match="another model"):
            import_file(old, exported.file, "mixed", sface)
        face_ids = [list(kept.faces) for kept in contents_of(old)["default"].values()]
    crops = CropEncoder(sface, weights_dir)
    with closing(open_database(sqlite_settings)) as database:
        with pytest.raises(UnmovableError) as refusal:
            import_file(database, file, "default", sface, crops=crops)
        assert [(face.person, face.face_id) for face in refusal.value.unmovable.faces] == [
            ("Bob", face_ids[1][0])
        ]
        assert contents_of(database) == {"default": {}}
        dropped = import_file(database, file, "default", sface, crops=crops, drop=True)
        assert dropped == refusal.value.unmovable
        moved = [list(kept.faces) for kept in contents_of(database)["default"].values()]
        assert moved == [face_ids[0], face_ids[1][1:]]
        assert GalleryCache(database, sface.model).galleries["default"].index.faces == 3
