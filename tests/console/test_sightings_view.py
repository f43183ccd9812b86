"""Sightings and their groups, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import faces_by_label, upload
from tests.support.photos import blank, group
from tests.support.server import body_of


def sizes(server, gallery):
    groups = body_of(server.http.get(f"/v1/galleries/{gallery}/groups"))["items"]
    return [(one["person"], one["size"]) for one in groups]


def test_photos_are_grouped_named_found_and_shown_on_a_timeline(
    server, gallery, sign_in, portraits
):
    ada, bob = portraits[:2]
    tab = sign_in()
    page = tab.page
    tab.visit("Sightings")
    tab.press("Add photos")
    photos = {"<b>1.png": ada[0], "2.png": ada[1], "3.png": bob[0], "wall.png": blank()}
    tab.choose("Choose photos", [upload(p, name) for name, p in photos.items()], tab.dialog)
    tab.press("Add", tab.dialog)
    expect(tab.dialog.get_by_role("status")).to_have_text("3 of 4 photos added · 1 with no face")
    tab.confirm("Done")

    tab.press("Name")
    expect(tab.dialog.locator("img")).to_have_count(2)
    page.keyboard.type("Ada")
    tab.confirm("Name")
    expect(page.locator(".toast")).to_contain_text("2 sightings named Ada")
    assert sizes(server, gallery) == [("Ada", 2)]

    page.get_by_role("link", name="Search by photo").click()
    tab.choose("Choose photo", upload(group(ada[2], bob[1])))
    found = page.get_by_label("Found")
    expect(found).to_contain_text("Seen 2 times")
    tab.press("Use face 2")
    expect(found.get_by_role("listitem")).to_contain_text(["3.png"])
    tab.press("Erase the ticked")
    expect(tab.dialog).to_contain_text("This erases 1 sighting")
    tab.confirm("Erase")
    expect(found).to_contain_text("None found")

    tab.visit("People")
    page.get_by_role("link", name="Ada").click()
    timeline = page.get_by_role("region", name="Sightings")
    expect(timeline.locator("img")).to_have_count(2)
    expect(timeline).to_contain_text("<b>1.png")
    expect(timeline.get_by_role("heading")).to_have_text("2 sightings")
    with page.expect_download() as download:
        tab.press("Save the list of files")
    assert sorted(download.value.path().read_text().splitlines()) == ["2.png", "<b>1.png"]


@pytest.mark.thorough
def test_a_group_is_split_merged_and_corrected_and_each_step_can_be_undone(
    server, gallery, sign_in, portraits
):
    server.ask("enroll", portraits[0][5], person="Ada", gallery=gallery)
    for number, photo in enumerate(portraits[0][:4]):
        server.ask(f"galleries/{gallery}/sightings", photo, source=f"{number}.jpg")
    tab = sign_in("admin")
    page, boxes = tab.page, tab.page.get_by_role("checkbox")

    def comes_to(shown, *groups):
        expect(boxes).to_have_count(shown)
        assert sizes(server, gallery) == list(groups)

    tab.visit("Sightings")
    page.get_by_role("link", name="Named", exact=True).click()
    tab.press("See all")
    boxes.first.check()
    tab.press("Split off")
    tab.confirm("Split off")
    comes_to(3, ("Ada", 3), (None, 1))
    tab.press("Merge")
    tab.dialog.get_by_text("Unnamed").click()
    tab.press("Continue")
    expect(tab.dialog).to_contain_text("one group, named Ada")
    tab.confirm("Merge")
    comes_to(4, ("Ada", 4))
    boxes.last.check()
    tab.press("Not this person")
    tab.confirm("Take out")
    comes_to(3, ("Ada", 3))
    tab.press("Undo")
    comes_to(4, ("Ada", 4))
    tab.press("Remove the name")
    tab.confirm("Remove the name")
    expect(page.get_by_role("heading", level=1)).to_have_text("Unnamed")
    assert faces_by_label(server, gallery) == {"Ada": 1}

    boxes.first.check()
    tab.press("Not this person")
    tab.confirm("Take out")
    comes_to(3, (None, 3))
    tab.press("Erase all")
    tab.confirm("Erase")
    expect(page.get_by_text("This group is empty")).to_be_visible()
    tab.forgive_all("404")
    tab.visit("Sightings")
    page.get_by_role("link", name="Ungrouped").click()
    boxes.check()
    tab.press("Make a group")
    expect(page.get_by_text("A group of 1 sighting")).to_be_visible()

    tab.visit("Galleries")
    tab.press("Settings")
    tab.dialog.get_by_label("Days that a sighting lasts").fill("30")
    tab.dialog.get_by_label("older sightings are erased at once").check()
    tab.dialog.get_by_label("Let identify keys").check()
    tab.confirm("Save")
    saved = body_of(server.http.get(f"/v1/galleries/{gallery}"))
    assert (saved["sighting_days"], saved["identify_keys_add_sightings"]) == (30, True)
