import csv
import shutil

import pytest

from tests.support.commands import client, faceodds, own_environment  # noqa: F401


@pytest.fixture
def folder_of(tmp_path):
    """Makes a folder from names and photos' paths or bytes."""

    def make(name, files):
        for path, content in files.items():
            (file := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                file.write_bytes(content)
            else:
                shutil.copyfile(content, file)
        return (tmp_path / name).resolve()

    return make


@pytest.fixture
def run(faceodds, gallery):  # noqa: F811
    return lambda *arguments, **typed: faceodds(*arguments, "--gallery", gallery, **typed)


@pytest.fixture
def scan(run):
    """Each file's outcome, by its own name."""

    def outcomes(folder, *options, status=0):
        done = run("scan", folder, "--csv", "--no-group", *options)
        assert done.status == status, done.err
        rows = csv.DictReader(done.out.splitlines())
        return {row["source"].rpartition("/")[2]: row["outcome"] for row in rows}

    return outcomes
