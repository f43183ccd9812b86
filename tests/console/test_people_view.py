"""Managing people and mending a gallery, in a real browser."""

import shutil

from playwright.sync_api import expect

from tests.console.browser import upload
from tests.support.photos import blank, group
from tests.support.server import body_of


def faces_by_label(server, gallery):
    people = body_of(server.http.get(f"/v1/galleries/{gallery}/people"))["items"]
    return {person["person"]: person["faces"] for person in people}


def test_a_folder_enrolls_each_subfolder_and_explains_each_refusal(
    server, gallery, sign_in, portraits, tmp_path
):
    ada, bob, cy = portraits[:3]
    for name, photos in (("Ada", ada[:2]), ("Bob", bob[:1])):
        (tmp_path / name).mkdir()
        for photo in photos:
            shutil.copy(photo, tmp_path / name)
    (tmp_path / "Ada" / "wall.png").write_bytes(blank())
    (tmp_path / "Ada" / ".DS_Store").write_bytes(b"x")
    (tmp_path / "Bob" / "party.png").write_bytes(group(bob[1], cy[0]))
    shutil.copy(cy[0], tmp_path / "loose.pgm")

    tab = sign_in()
    tab.press("Add your first person")
    tab.choose("Folder", tmp_path, tab.dialog)
    expect(tab.dialog).to_contain_text("6 photos of 2 people: Ada, Bob")
    tab.press("Enroll", tab.dialog)
    expect(tab.dialog).to_contain_text("3 of 6 photos added · 3 refused")
    for file, reason in (("wall", "No face"), ("party", "2 faces"), ("loose", "subfolder")):
        expect(tab.dialog.get_by_role("listitem").filter(has_text=file)).to_contain_text(reason)
    tab.press("Use the largest")
    expect(tab.dialog).to_contain_text("4 of 6 photos added · 2 refused")
    assert faces_by_label(server, gallery) == {"Ada": 2, "Bob": 2}
    tab.forgive(422, 422)


def test_people_are_paged_and_searched(server, gallery, sign_in, portraits):
    found = server.ask("embed", portraits[0][0])
    items = [
        {"person": f"Member {n}", "embedding": found["faces"][0]["embedding"]} for n in range(50)
    ]
    batch = {"gallery": gallery, "encoder": found["encoder"], "items": items}
    body_of(server.http.post("/v1/enroll/batch", json=batch))
    tab = sign_in()
    tab.visit("People")
    names = tab.page.locator(".tile .name")
    expect(names).to_have_count(48)
    tab.press("Next")
    expect(names).to_have_text(["Member 48", "Member 49"])
    tab.press("Previous")
    expect(names).to_have_count(48)
    tab.page.get_by_label("Search by name").fill("BER 17")
    expect(names).to_have_text(["Member 17"])


def test_a_person_gains_photos_is_merged_suspended_and_loses_faces(
    server, gallery, sign_in, portraits
):
    ada, bob = portraits[:2]
    for label, photo in (("Ada\nKing", ada[0]), ("Lovelace", ada[1]), ("Bob", bob[0])):
        server.ask("enroll", photo, person=label, gallery=gallery)
    tab = sign_in()
    page, tiles = tab.page, tab.page.locator(".tile")
    tab.visit("People")
    page.get_by_role("link", name="Ada").click()

    tab.press("Add photos")
    tab.choose("Choose photos", upload(ada[2]), tab.dialog)
    tab.confirm("Done")
    expect(tiles).to_have_count(2)

    tab.press("Merge")
    tab.dialog.get_by_text("Lovelace").click()
    tab.press("Continue")
    tab.confirm("Merge")
    expect(tiles).to_have_count(3)

    tab.press("Move")
    tab.dialog.get_by_text("Bob").click()
    tab.confirm("Move")
    expect(tiles).to_have_count(2)
    tab.press("Delete face")
    tab.confirm("Delete")
    expect(tiles).to_have_count(1)
    assert faces_by_label(server, gallery) == {"Ada\nKing": 1, "Bob": 2}

    tab.press("Suspend")
    expect(page.get_by_text("never matches until restored")).to_be_visible()

    tab.press("Rename")
    page.keyboard.type("Bob")
    page.keyboard.press("Enter")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("Somebody else has that label")
    tab.forgive(409)


def test_health_finds_a_duplicate_and_a_misfiled_face_and_mends_both(
    server, gallery, sign_in, portraits
):
    ada, bob, cy = portraits[:3]
    roll = (("Ada", ada[0]), ("Lovelace", ada[1]), ("Bob", bob[0]), ("Cy", cy[0]), ("Cy", bob[1]))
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
    expect(page.get_by_text("No duplicates to review")).to_be_visible()
    expect(page.get_by_text("Matches Bob")).to_be_visible()
    tab.press("Move it here")
    expect(page.get_by_text("No misfiled faces to review")).to_be_visible()
    assert faces_by_label(server, gallery) == {"Lovelace": 2, "Bob": 2, "Cy": 1}
