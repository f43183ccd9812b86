import json

import pytest

from tests.support.videos import Walk, write_video


@pytest.mark.thorough
def test_an_unknown_visitor_gathers_in_a_group_that_can_be_named(
    faceodds, client, portraits, tmp_path
):
    client.enroll("Ada", portraits[1][0])
    visitors = [portraits[2][0], portraits[1][1], portraits[2][1]]
    walks = [Walk(portrait, 4 * n, 4 * n + 0.8) for n, portrait in enumerate(visitors)]
    video = write_video(tmp_path / "door.mp4", walks, 9)
    command = "watch", video, "--json", "--gallery", client.gallery, "--name", "door"
    assert faceodds(*command, "--keep").status == 0
    kept = [(sighting.source, sighting.person) for sighting in client.sightings.list()]
    assert kept == [("door", None), ("door", "Ada"), ("door", None)]

    client.groupings.wait(client.groupings.start().grouping_id)
    (group,) = (group for group in client.groups.list() if group.person is None)
    assert group.size == 2
    client.groups.name(group.group_id, "Grace")
    people = [json.loads(line)["person"] for line in faceodds(*command).out.splitlines()]
    assert people == ["Grace", "Ada", "Grace"]
    assert len(list(client.sightings.list())) == 3


def test_a_key_that_may_not_keep_is_refused_at_the_start(watch, server, monkeypatch):
    monkeypatch.setenv("FACEODDS_API_KEY", server.new_key("identify")["key"])
    run, _ = watch("door.mp4", "--keep")
    assert run.status == 3
    assert "enroll key" in run.err
