"""Adding photos and folders, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.console.browser import faces_by_label, path_of, upload
from tests.support.photos import blank, group
from tests.support.server import body_of


def folder_of(root, files):
    for name, photo in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(photo, bytes):
            (root / name).write_bytes(photo)
        else:
            shutil.copy(photo, root / name)
    return root


def test_a_folder_enrolls_each_subfolder_and_shows_the_faces_of_each_refusal(
    server, gallery, sign_in, portraits, tmp_path
):
    ada, bob, cy = portraits[:3]
    files = {"Ada/1.pgm": ada[0], "Ada/wall.png": blank(), "Ada/.DS_Store": b"x"}
    files |= {"Bob/party.png": group(cy[0], bob[1]), "loose.pgm": cy[0]}
    tab = sign_in()
    tab.press("Add your first person")
    tab.choose("Folder", folder_of(tmp_path, files), tab.dialog)
    expect(tab.dialog).to_contain_text("4 photos of 2 people")
    expect(tab.dialog.locator("canvas")).to_have_count(4)
    tab.press("Enroll", tab.dialog)
    expect(tab.dialog).to_contain_text("1 of 4 photos added · 3 not added")
    for file, reason in (("wall", "No face"), ("party", "2 faces is Bob"), ("loose", "folder")):
        row = tab.dialog.get_by_role("listitem").filter(has_text=file)
        expect(row).to_contain_text(reason)
        expect(row.locator("canvas").first).to_be_visible()
    tab.press("Use face 2")
    expect(tab.dialog).to_contain_text("2 of 4 photos added · 2 not added")
    assert server.ask("verify", bob[0], person="Bob", gallery=gallery)["match"]
    tab.forgive(422, 422)


@pytest.mark.thorough
def test_two_people_under_one_name_are_shown_and_the_second_is_held_back(
    server, gallery, sign_in, portraits
):
    ada, bob = portraits[:2]
    tab = sign_in()
    tab.press("Add your first person")
    photos = [upload(photo, f"{n}.png") for n, photo in enumerate((ada[0], bob[0], ada[1]))]
    tab.choose("Choose photos", photos, tab.dialog)
    expect(tab.dialog).to_contain_text("do not match the first")
    expect(tab.dialog.locator("canvas")).to_have_count(3)
    expect(tab.dialog.get_by_label("1.png")).not_to_be_checked()
    tab.dialog.get_by_label("Name", exact=True).fill("Ada")
    tab.press("Enroll", tab.dialog)
    expect(tab.dialog).to_contain_text("2 of 2 photos added")
    assert not server.ask("verify", bob[1], person="Ada", gallery=gallery)["match"]


@pytest.mark.thorough
def test_a_dropped_folder_outlasts_a_lost_request_an_outage_and_escape(
    server, gallery, sign_in, portraits, tmp_path
):
    folder = folder_of(tmp_path, {f"Ada/{n}.pgm": portraits[0][n] for n in range(5)})
    tab = sign_in()
    page, held = tab.page, []
    # One request is lost, then the service is away for three tries, then one request hangs.
    fates = iter(["lose", "send", "lose", "lose", "lose", "hold"])

    def carry(route):
        is_enrollment = route.request.method == "POST"
        fate = next(fates, "send") if is_enrollment else "send"
        {"lose": route.abort, "send": route.continue_, "hold": lambda: held.append(route)}[fate]()

    page.route(lambda url: url.endswith(("/enroll", "/faces")), carry)
    tab.press("Add your first person")
    tab.drop(folder, tab.dialog.locator(".stage"))
    tab.press("Enroll", tab.dialog)
    expect(tab.dialog.get_by_role("status")).to_have_text("1 of 5 photos added · 4 not sent")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("did not answer")
    expect(tab.dialog.get_by_role("button", name="Done")).to_have_count(0)

    with page.expect_request("**/faces"):
        tab.press("Resume")
    page.keyboard.press("Escape")
    held.pop().continue_()
    expect(tab.dialog.get_by_role("status")).to_have_text("2 of 5 photos added · 3 not sent")
    tab.press("Resume")
    tab.confirm("Done")
    expect(page.locator(".toast")).to_have_text("5 of 5 photos added")
    assert faces_by_label(server, gallery) == {"Ada": 5}
    tab.forgive_all("ERR_FAILED")


@pytest.mark.thorough
def test_a_deep_folder_names_the_people_and_follows_a_rename(
    server, gallery, sign_in, portraits, tmp_path
):
    ada, bob = portraits[:2]
    files = {"Sales/Ada/1.pgm": ada[0], "Sales/Ada/Thumbs.db": b"x", "Sales/Bob/1.pgm": bob[0]}
    tab = sign_in()
    tab.visit("People")

    def send(button):
        tab.press(button)
        tab.choose("Folder", folder_of(tmp_path / "org", files), tab.dialog)
        expect(tab.dialog).to_contain_text("Passed over: 1 file")
        expect(tab.dialog.get_by_role("heading", level=3)).to_have_text(["Ada", "Bob"])
        tab.press("Enroll", tab.dialog)

    send("Add your first person")
    expect(tab.dialog.get_by_role("status")).to_have_text("2 of 2 photos added")
    tab.confirm("Done")
    found = body_of(server.http.get(f"/v1/galleries/{gallery}/people?person=Ada"))["items"][0]
    server.http.patch(path_of(gallery, found), json={"person": "Lovelace"})

    files["Sales/Ada/2.pgm"] = ada[1]
    send("Add people")
    expect(tab.dialog.get_by_text("This face is enrolled as Lovelace")).to_have_count(2)
    tab.press("Add to Lovelace")
    expect(tab.dialog.get_by_role("status")).to_have_text("1 of 3 photos added · 2 there already")
    assert faces_by_label(server, gallery) == {"Lovelace": 2, "Bob": 1}
    tab.forgive(409, 409)
