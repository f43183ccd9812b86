"""Managing people and mending a gallery, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import faces_by_label, path_of, upload
from tests.support.server import body_of


def test_people_are_searched_sorted_and_paged_and_the_place_is_kept(
    server, gallery, tab, portraits
):
    found = server.ask("embed", portraits[0][0])
    long_name = "Zygmunt Łukasz O\u2019Connor-Brzęczyszczykiewicz"
    labels = [long_name, *(f"Member {n:02}" for n in range(49))]
    items = [{"person": label, "embedding": found["faces"][0]["embedding"]} for label in labels]
    batch = {"gallery": gallery, "encoder": found["encoder"], "items": items}
    body_of(server.http.post("/v1/enroll/batch", json=batch))
    page, names = tab.sign_in(server.key).page, tab.page.locator(".tile .name")
    page.goto(f"{tab.url}#/people?gallery={gallery}")
    expect(names).to_have_count(48)
    tab.press("Next")
    expect(names).to_have_text(["Member 48", long_name])
    page.reload()
    expect(names).to_have_text(["Member 48", long_name])
    assert names.last.evaluate("name => name.scrollWidth <= name.clientWidth")
    page.get_by_label("Sort by").select_option("Oldest first")
    expect(names.first).to_have_text(long_name)

    page.get_by_label("Search by name").fill("o'connor lukasz")
    expect(names).to_have_text([long_name])
    names.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(long_name)
    link = page.url
    page.go_back()
    expect(names).to_have_text([long_name])
    page.get_by_label("Gallery").select_option("default")
    expect(page.get_by_text("in default.")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("heading", level=1)).to_have_text(long_name)
    page.goto(link.replace(gallery, "gone"))
    expect(page.get_by_text("The gallery gone is gone")).to_be_visible()


def test_a_person_gains_photos_by_id_is_merged_with_warning_and_loses_faces(
    server, gallery, sign_in, portraits
):
    ada, bob = portraits[:2]
    roll = (("Ada", ada[0]), ("Lovelace", ada[1]), ("Bob", bob[0]))
    king, lovelace, _ = (server.ask("enroll", p, person=n, gallery=gallery) for n, p in roll)
    tab = sign_in()
    page, tiles = tab.page, tab.page.locator(".tile")
    tab.visit("People")
    page.get_by_role("link", name="Ada").click()

    tab.press("Add photos")
    with page.expect_response("**/verify"):
        tab.choose("Choose photos", upload(ada[2]), tab.dialog)
    server.http.patch(path_of(gallery, king), json={"person": "Ada\nKing"})
    tab.press("Enroll", tab.dialog)
    tab.press("Add as Ada")  # It matches Lovelace too.
    tab.forgive(409)
    expect(tab.dialog).to_contain_text("Added to Ada King. It also matches Lovelace.")
    tab.confirm("Done")
    expect(tiles).to_have_count(2)

    tab.press("Merge")
    tab.dialog.get_by_text("Lovelace").click()
    tab.press("Continue")
    expect(tab.dialog.locator(".portrait img")).to_have_count(3)
    server.http.patch(path_of(gallery, lovelace), json={"suspended": True})
    tab.press("Merge", tab.dialog)
    expect(tab.dialog).to_contain_text("Lovelace is suspended, so the merged person will be too")
    assert len(faces_by_label(server, gallery)) == 3
    tab.confirm("Merge")
    expect(tiles).to_have_count(3)

    tab.press("Move")
    tab.dialog.get_by_text("Bob").click()
    tab.press("Continue")
    expect(tab.dialog.locator("img")).to_have_count(2)
    tab.confirm("Move")
    expect(tiles).to_have_count(2)
    tab.press("Delete face")
    tab.confirm("Delete")
    expect(tiles).to_have_count(1)
    assert faces_by_label(server, gallery) == {"Ada\nKing": 1, "Bob": 2}

    tab.press("Restore")
    expect(page.get_by_text("never matches until restored")).to_have_count(0)

    tab.press("Rename")
    tab.dialog.get_by_label("Name").fill("Bob")
    page.keyboard.press("Enter")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("Somebody else has that name")
    tab.forgive(409)


def test_health_finds_a_duplicate_and_a_misfiled_face_and_mends_both(
    server, gallery, sign_in, portraits
):
    ada, bob, cy = portraits[:3]
    roll = (("Ada", ada[0]), ("Lovelace", ada[1]), ("Bob", bob[0]), ("Cy", bob[1]), ("Cy", cy[0]))
    for label, photo in roll:
        server.ask("enroll", photo, person=label, gallery=gallery, force=True)
    tab = sign_in()
    page = tab.page
    tab.visit("Health")
    tab.press("Run check")
    expect(page.get_by_label("Likely duplicates").get_by_role("link")).to_have_text(
        ["Ada", "Lovelace"]
    )
    page.get_by_role("button", name="Keep this name").last.click()
    tab.confirm("Merge")
    expect(page.get_by_text("No duplicates are listed")).to_be_visible()
    expect(page.get_by_text("Matches Bob")).to_be_visible()
    tab.press("Move it here")
    tab.confirm("Move")
    expect(page.get_by_text("No misfiled faces are listed")).to_be_visible()
    assert faces_by_label(server, gallery) == {"Lovelace": 2, "Bob": 2, "Cy": 1}


@pytest.mark.thorough
def test_look_alikes_are_dismissed_so_that_the_next_check_is_clean(
    server, gallery, sign_in, portraits
):
    for label, photo in zip(("Castor", "Pollux"), portraits[0], strict=False):
        server.ask("enroll", photo, person=label, gallery=gallery)
    tab = sign_in()
    page = tab.page
    tab.visit("Health")
    tab.press("Run check")
    tab.press("These are different people")
    expect(page.get_by_text("No duplicates are listed")).to_be_visible()
    tab.press("Run check")
    expect(page.get_by_text("No duplicates were found")).to_be_visible()
    tab.visit("People")
    page.get_by_role("link", name="Castor").click()
    tab.press("Undo", page.get_by_role("listitem").filter(has_text="Pollux"))
    expect(page.get_by_text("Marked as different people")).to_have_count(0)
