import csv
import json
import subprocess
import sys
from inspect import signature

import pytest

from faceodds import errors
from faceodds.calls import IdentifyCall
from faceodds.checks import CheckCall
from faceodds.cli.duplicates import duplicates as duplicates_command
from faceodds.cli.identify import identify
from faceodds.defaults import DEFAULT_MEASURE
from faceodds_model.measures import measure
from tests.support.server import run_faceodds

HOSTILE = ["=1+1", "@SUM(A1);+2", "[red]x[/]", "<img src=x onerror=alert(1)>", "a\x1b[2J\nb\u202e"]


@pytest.fixture
def people(faceodds, client, gallery, portraits):
    client.enroll_many(
        [("Ada", portraits[0][0]), ("Countess", portraits[0][2]), ("Grace", portraits[1][0])]
    )
    return lambda *arguments, **typed: faceodds("people", *arguments, "--gallery", gallery, **typed)


def labels(run):
    return [person["person"] for person in json.loads(run.out)]


def test_people_are_listed_and_searched(people):
    assert [line.split()[:3] for line in people("list").out.splitlines()][:2] == [
        ["Person", "Faces", "Suspended"],
        ["Ada", "1", "no"],
    ]
    assert labels(people("search", "GRA", "--json")) == ["Grace"]
    assert labels(people("search", "gráce", "--json")) == ["Grace"]
    assert labels(people("list", "--order", "newest", "--json")) == ["Grace", "Countess", "Ada"]
    assert people("search", "nobody", "--json")[:2] == (1, "[]\n")


def test_people_are_renamed_merged_and_suspended(people, client):
    assert people("rename", "Grace", "Grace Hopper").status == 0
    assert people("rename", "Ada", "Countess").status == 3
    assert people("merge", "Countess", "--into", "Ada").status == 0
    assert people("suspend", "Ada").status == 0
    assert [(one.person, one.faces, one.suspended) for one in client.people.list()] == [
        ("Ada", 2, True),
        ("Grace Hopper", 1, False),
    ]
    assert people("suspend", "Ada", "--undo").status == 0
    assert not client.people.find("Ada").suspended


def test_nobody_is_deleted_without_a_yes(people):
    assert people("delete", "Ada").status == people("delete", "Ada", typed="n\n").status == 1
    assert people("delete", "ada", "--yes").status == 3
    assert labels(people("list", "--json")) == ["Ada", "Countess", "Grace"]
    assert (
        people("delete", "Ada", typed="y\n").status == people("delete", "Grace", "-y").status == 0
    )
    assert labels(people("list", "--json")) == ["Countess"]


def test_galleries_are_managed(faceodds, client, gallery, portraits):
    def galleries(*arguments):
        return faceodds("galleries", *arguments).status

    new, newer = f"{gallery}-1", f"{gallery}-2"
    assert galleries("create", new, "--max-false-match-rate", "1e-5") == 0
    client.in_gallery(new).enroll("Ada", portraits[0][0])
    assert galleries("update", new, "--name", newer, "--audit-decisions") == 0
    assert galleries("update", newer, "--no-keep-crops") == 1
    client.in_gallery(newer).sightings.add("door", portraits[1][0])
    assert galleries("update", newer, "--sighting-days", "30") == 1
    settings = ("--sighting-days", "30", "--identify-keys-add-sightings", "--yes")
    assert galleries("update", newer, *settings) == 0
    rows = csv.reader(faceodds("galleries", "list", "--csv").out.splitlines())
    assert [newer, "1", "1", "1e-05", "yes", "yes", "1", "30.0", "yes"] in rows
    assert galleries("update", newer, "--default-rate", "--keep-sightings") == 0
    assert client.galleries.get(newer).sighting_days is None
    assert client.galleries.get(newer).max_false_match_rate is None

    assert galleries("merge", newer, "--into", gallery) == 0
    assert galleries("delete", gallery) == 1
    assert client.people.find("Ada").faces == 1
    assert galleries("delete", gallery, "--yes") == 0
    with pytest.raises(errors.NotFoundError):
        client.galleries.get(gallery)


def test_duplicates_are_listed_until_they_are_merged(faceodds, gallery, people):
    def duplicates(*arguments):
        return faceodds("duplicates", "--gallery", gallery, *arguments)

    (row,) = csv.DictReader(duplicates("--csv").out.splitlines())
    assert (row["group"], row["person"], row["other_person"]) == ("1", "Ada", "Countess")
    assert float(row["false_pairs"]) <= 1
    assert len(json.loads(duplicates("--json").out)[0]["people"]) == 2
    table = duplicates()
    assert (table.status, table.out.splitlines()[1].split()[:3]) == (0, ["1", "Ada", "Countess"])

    people("merge", "Countess", "--into", "Ada")
    assert duplicates()[:2] == (1, "")


def test_labels_stay_text_everywhere(faceodds, client, gallery, portraits):
    client.enroll_many((label, portraits[0][n]) for n, label in enumerate(HOSTILE))
    commands = [["people", "list"], ["duplicates"], ["identify", *portraits[0][:5]]]
    for command in commands:
        table, sheet = (faceodds(*command, "--gallery", gallery, *f).out for f in ([], ["--csv"]))
        for shown in (*HOSTILE[:4], "a\\x1b[2J\\nb\\u202e"):
            assert shown in table
        cells = {
            cell
            for delimiter in ",;"
            for row in csv.reader(sheet.splitlines(), delimiter=delimiter)
            for cell in row
        }
        assert "'=1+1" in cells
        assert not any(cell.startswith(("=", "@", "+")) or "\x1b" in cell for cell in cells)
    assert labels(faceodds("people", "list", "--gallery", gallery, "--json")) == HOSTILE


def test_help_loads_neither_the_client_nor_the_service():
    script = "import sys, faceodds.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "typer" in loaded
    assert {"httpx", "pydantic", "PIL", "numpy", "sqlalchemy", "rich"}.isdisjoint(loaded)


def test_a_label_that_the_output_cannot_hold_is_written_out(server, client, gallery, portraits):
    client.enroll("Зоя", portraits[0][0])
    options = ("--gallery", gallery, "--data-dir", server.data_dir)
    run = run_faceodds("people", "list", "--csv", *options, env={"PYTHONIOENCODING": "cp1252"})
    assert run.stdout.splitlines()[1].startswith("\\u0417\\u043e\\u044f,1,")


def test_the_commands_defaults_are_the_services():
    assert DEFAULT_MEASURE == measure.DEFAULT_MEASURE
    defaults = {**signature(duplicates_command).parameters, **signature(identify).parameters}
    fields = CheckCall.model_fields | IdentifyCall.model_fields
    shared = defaults.keys() & fields.keys()
    assert {"max_false_pairs", "measure", "limit"} <= shared
    assert {n: defaults[n].default for n in shared} == {n: fields[n].default for n in shared}


def test_the_audit_log_is_filtered(faceodds, client, gallery, portraits):
    ada, _ = (client.enroll(str(n), portraits[n][0]) for n in range(2))

    def actions(*filters):
        run = faceodds("audit", "--gallery", gallery, "--json", *filters)
        return [entry["action"] for entry in json.loads(run.out)]

    assert actions("--since", "2020-01-01") == ["enroll", "enroll", "create_gallery"]
    assert actions("--until", "2020-01-01T12:00Z") == []
    assert actions("--person-id", ada.person_id) == actions("--limit", 1) == ["enroll"]
    assert actions("--action", "create_gallery") == ["create_gallery"]
    assert "create_gallery" in faceodds("audit", "--gallery", gallery).out
