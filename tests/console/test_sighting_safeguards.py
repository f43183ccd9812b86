"""What the console says before it erases, names, merges or undoes, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import faces_by_label, upload
from tests.support.server import body_of

pytestmark = pytest.mark.thorough


@pytest.fixture
def seen(server, gallery):
    """Makes a group of some photos' faces, and gives its id."""
    route = f"/v1/galleries/{gallery}"

    def seen(photos, name=None):
        added = [server.ask(f"galleries/{gallery}/sightings", p, source=p.name) for p in photos]
        ids = [one["sightings"][0]["sighting_id"] for one in added]
        group_id = server.http.post(f"{route}/groups", json={"sighting_ids": ids}).json()[
            "group_id"
        ]
        if name:
            server.http.post(f"{route}/groups/{group_id}/name", json={"person": name})
        return group_id

    return seen


def kept(server, gallery):
    sightings = body_of(server.http.get(f"/v1/galleries/{gallery}/sightings"))["items"]
    return [(one["person"], one["source"]) for one in sightings]


def open_group(tab, group_id):
    tab.page.goto(f"{tab.url}#/sightings/{group_id}")
    expect(tab.page.get_by_text("A group of")).to_be_visible()


def test_a_search_names_what_it_found_and_erases_only_the_ticked(
    server, gallery, sign_in, portraits, seen
):
    ada = portraits[0]
    seen(ada[2:4])
    seen(ada[:2], "Ada")
    tab = sign_in()
    tab.visit("Sightings")
    tab.page.get_by_role("link", name="Search by photo").click()
    tab.choose("Choose photo", upload(ada[4]))
    tab.press("Erase the ticked")
    expect(tab.dialog).to_contain_text("The timeline of Ada loses 2 sightings")
    tab.confirm("Cancel")
    tab.page.get_by_label("Ada · 2 sightings").uncheck()
    tab.page.get_by_role("checkbox", name=ada[2].name).uncheck()
    tab.press("Erase the ticked")
    expect(tab.dialog).to_contain_text("This erases 1 sighting,")
    expect(tab.dialog).not_to_contain_text("Ada")
    tab.confirm("Erase")
    assert set(kept(server, gallery)) == {
        ("Ada", ada[0].name),
        ("Ada", ada[1].name),
        (None, ada[2].name),
    }


def test_deleting_a_person_shows_the_unnamed_sightings_that_go_too(
    server, gallery, sign_in, portraits, seen
):
    ada, bob = portraits[:2]
    seen(ada[2:3])
    seen(bob[:1])
    seen(ada[:2], "Ada")
    tab = sign_in()
    tab.visit("People")
    tab.page.get_by_role("link", name="Ada").click()
    tab.press("Delete")
    expect(tab.dialog).to_contain_text("This also erases 3 sightings")
    unnamed = tab.dialog.locator(".portrait", has_text="Unnamed · 1 sighting")
    expect(unnamed.locator("img")).to_have_count(1)
    tab.confirm("Delete")
    assert kept(server, gallery) == [(None, bob[0].name)]


def test_undo_says_what_it_undoes_and_keeps_to_the_group_on_the_page(
    server, gallery, sign_in, portraits, seen
):
    ada = seen(portraits[0][:2], "Ada")
    seen(portraits[1][:1], "Bob")
    tab = sign_in()
    bar = tab.page.locator(".last-edit")
    tab.visit("Sightings")
    expect(bar).to_contain_text("naming the group Bob (1 sighting)")
    open_group(tab, ada)
    tab.page.get_by_role("checkbox").first.check()
    tab.press("Split off")
    tab.confirm("Split off")
    expect(bar).to_contain_text("splitting off an unnamed group (1 sighting)")
    tab.press("Undo")
    expect(bar).to_contain_text("naming the group Ada (2 sightings)")
    tab.press("Undo")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("Unnamed")
    assert faces_by_label(server, gallery) == {"Bob": 1}


def test_naming_offers_the_match_and_asks_before_a_second_name(
    server, gallery, sign_in, portraits, seen
):
    unnamed = seen(portraits[0][:2])
    server.ask("enroll", portraits[0][2], person="Ada", gallery=gallery)
    tab = sign_in()
    open_group(tab, unnamed)
    tab.press("Name")
    tab.dialog.get_by_label("Name", exact=True).fill("Lovelace")
    tab.press("Name", tab.dialog)
    expect(tab.dialog.get_by_label("It is not Ada")).to_be_visible()
    assert faces_by_label(server, gallery) == {"Ada": 1}
    tab.press("Ada", tab.dialog)
    tab.confirm("Name")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("Ada")
    assert list(faces_by_label(server, gallery)) == ["Ada"]


def test_merging_offers_the_most_alike_first_and_asks_before_joining_two_people(
    sign_in, portraits, seen
):
    ada, bob = portraits[:2]
    seen(bob[:3])
    seen(ada[2:3])
    own = seen(ada[:2])
    tab = sign_in()
    open_group(tab, own)
    tab.press("Merge")
    expect(tab.dialog.locator(".choice")).to_contain_text(["1 sighting", "3 sightings"])
    tab.dialog.get_by_role("radio").last.check()
    tab.press("Continue")
    expect(tab.dialog).to_contain_text("They become one group")
    tab.press("Merge", tab.dialog)
    expect(tab.dialog).to_contain_text("clearly different people")
    tab.dialog.get_by_label("merge anyway").check()
    tab.confirm("Merge")
    expect(tab.page.get_by_text("A group of 5 sightings")).to_be_visible()
    tab.forgive(409)
