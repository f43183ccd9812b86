"""Identify, in a real browser."""

import base64
import io

import pytest
from pillow_heif import from_pillow
from playwright.sync_api import expect

from tests.console.browser import path_of, upload, verdicts
from tests.support.photos import blank, crowd, encoded, group, opened, turned

HOSTILE = "<img src=x onerror=alert(1)>"
HAND_OVER = """(element, [type, data]) => {
  const files = new DataTransfer();
  files.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "photo.png"));
  element.dispatchEvent(type === "drop"
    ? new DragEvent(type, { dataTransfer: files, bubbles: true })
    : new ClipboardEvent(type, { clipboardData: files, bubbles: true }));
}"""


def test_enroll_identify_rename_and_delete_with_labels_that_stay_text(sign_in, portraits):
    tab = sign_in()
    page, ada = tab.page, portraits[0]
    tab.press("Add your first person")
    tab.choose("Choose photos", upload(ada[0]), tab.dialog)
    page.keyboard.type(HOSTILE)
    page.keyboard.press("Enter")
    expect(tab.dialog).to_contain_text("1 of 1 photo added")
    tab.confirm("Done")

    expect(page.get_by_text("Search among 1 person")).to_be_visible()
    tab.choose("Choose photo", upload(ada[1]))
    expect(verdicts(page)).to_have_text([HOSTILE])
    expect(page.locator(".frame")).to_have_text([HOSTILE])
    expect(page.locator(".matched img")).to_be_visible()

    page.get_by_role("link", name=HOSTILE).click()
    tab.press("Rename")
    expect(tab.dialog.get_by_label("Name")).to_have_value(HOSTILE)
    page.keyboard.type("=1+1")
    tab.confirm("Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text("=1+1")

    tab.press("Delete")
    expect(tab.dialog.locator("img")).to_be_visible()
    tab.confirm("Cancel")
    tab.press("Delete")
    tab.confirm("Delete")
    expect(page.get_by_text("0 people and 0 faces")).to_be_visible()


def test_a_stranger_is_unknown_beside_a_known_face_until_enrolled(
    server, gallery, sign_in, portraits
):
    ada, bob = portraits[:2]
    server.ask("enroll", ada[0], person="Ada", gallery=gallery)
    tab = sign_in()
    page = tab.page
    tab.choose("Choose photo", upload(group(ada[1], bob[0])))
    expect(verdicts(page)).to_have_text(["Ada", "Unknown"])
    expect(page.locator(".frame bdi")).to_have_text(["Ada", "Unknown"])
    expect(page.locator(".outcome")).to_have_text(["Match", "No match"])
    left, right = (frame.bounding_box() for frame in page.locator(".frame").all())
    assert left["x"] + left["width"] < right["x"]

    score = page.locator(".matched .hint")
    by_default = score.inner_text()
    page.get_by_label("Measure").select_option("cosine")
    expect(score).to_contain_text("score 0.")
    assert score.inner_text() != by_default

    tab.press("Enroll")
    page.keyboard.type("Bob")
    tab.confirm("Enroll")
    expect(verdicts(page)).to_have_text(["Ada", "Bob"])
    (face,) = server.ask("identify", bob[1], gallery=gallery)["faces"]
    assert face["match"]["person"] == "Bob"

    tab.choose("Choose photo", upload(group(portraits[2][0], ada[1])))
    expect(page.locator(".face .title")).to_contain_text(["2Ada", "1Unknown"])


def test_an_identify_key_can_snap_drop_and_paste_but_is_offered_nothing_more(
    server, gallery, sign_in, portraits
):
    server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    tab = sign_in("identify")
    page = tab.page
    links = page.get_by_role("navigation").get_by_role("link")
    expect(links).to_have_text(["Identify", "Compare", "Model"])

    tab.press("Camera")
    expect(tab.dialog.get_by_role("button", name="Take photo")).to_be_enabled()
    (track,) = (
        page.evaluate_handle("document.querySelector('video').srcObject.getTracks()")
        .get_properties()
        .values()
    )
    with page.expect_response("**/identify/track") as pooled:
        tab.confirm("Take photo")
    assert pooled.value.json()["frames_used"] == 5
    expect(verdicts(page)).to_have_text(["Ada"])
    assert track.evaluate("track => track.readyState") == "ended"

    def hand_over(how, photo):
        data = base64.b64encode(upload(photo)["buffer"]).decode()
        page.get_by_role("region", name="Photo").evaluate(HAND_OVER, [how, data])

    hand_over("drop", portraits[1][0])
    expect(verdicts(page)).to_have_text(["Unknown"])
    expect(page.get_by_role("button", name="Enroll")).to_have_count(0)
    hand_over("paste", blank())
    expect(page.get_by_text("No face found")).to_be_visible()


@pytest.mark.thorough
def test_any_format_is_shown_upright_with_its_boxes_on_the_faces(
    server, gallery, sign_in, portraits
):
    server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    photo = opened(io.BytesIO(group(portraits[0][1], portraits[1][0])))
    boxes = [face["box"] for face in server.ask("detect", encoded(photo))["faces"]]
    from_pillow(photo).save(heic := io.BytesIO())
    tab = sign_in()
    page = tab.page
    for file in (heic.getvalue(), encoded(photo, "TIFF"), turned(photo, "WEBP")):
        with page.expect_response("**/v1/identify"):
            tab.choose("Choose photo", upload(file))
        expect(verdicts(page)).to_have_text(["Ada", "Unknown"])
        expect(page.locator(".face .beside canvas")).to_have_count(2)
        whole = page.get_by_role("img", name="Your photo").bounding_box()
        assert whole["width"] / whole["height"] == pytest.approx(520 / 320, rel=0.02)
        for frame, box in zip(page.locator(".frame").all(), boxes, strict=True):
            left = (frame.bounding_box()["x"] - whole["x"]) * photo.width / whole["width"]
            assert left == pytest.approx(box["x"], abs=12)


def overlap(a, b):
    return all(
        min(a[at] + a[size], b[at] + b[size]) - max(a[at], b[at]) > 5
        for at, size in (("x", "width"), ("y", "height"))
    )


@pytest.mark.thorough
def test_eight_faces_on_a_phone_stay_readable_and_enrolling_one_keeps_the_place(
    server, gallery, sign_in, portraits
):
    for number in range(6):
        name = f"Somebody with a long name {number}"
        server.ask("enroll", portraits[number][0], person=name, gallery=gallery)
    barred = server.ask("enroll", portraits[7][0], person="Barred", gallery=gallery)
    server.http.patch(path_of(gallery, barred), json={"suspended": True})
    tab = sign_in()
    page, cards = tab.page, tab.page.get_by_role("article")
    page.set_viewport_size({"width": 390, "height": 700})
    tab.choose("Choose photo", upload(crowd(portraits)))
    expect(cards).to_have_count(8)
    names = [f"Somebody with a long name {number}" for number in range(6)]
    expect(verdicts(page)).to_have_text([*names, "Unknown", "Unknown"])
    expect(page.get_by_text("8 faces: 6 named, 2 unknown")).to_be_visible()
    frames, captions = (
        [one.bounding_box() for one in page.locator(kind).all()] for kind in (".frame", ".caption")
    )
    for place, caption in enumerate(captions):
        assert not any(overlap(caption, other) for other in frames + captions[:place])
    page.locator(".frame").nth(7).click()
    expect(cards.nth(7)).to_be_focused()
    expect(cards.nth(7)).to_be_in_viewport()
    tab.press("Show face 8 in the photo")
    expect(page.locator(".frame").nth(7)).to_be_in_viewport()

    card = cards.last
    tab.press("Enroll", card)
    page.keyboard.type("Newcomer")
    tab.confirm("Enroll")
    expect(card).to_contain_text("Added to Newcomer. It also matches Barred, who is suspended.")
    expect(card).to_be_in_viewport()

    link = card.get_by_role("link", name="Newcomer")
    link.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    link.click()
    tab.press("Suspend")
    expect(page.get_by_text("never matches until restored")).to_be_visible()
    page.go_back()
    expect(cards).to_have_count(8)
    assert page.evaluate("scrollY") == pytest.approx(scrolled, abs=100) != 0
    tab.press("Enroll", card)
    page.keyboard.type("Newcomer")
    expect(tab.dialog).to_contain_text("This adds to Newcomer, who is suspended")
    tab.confirm("Enroll")
    expect(card).to_contain_text("Nothing was added: Newcomer has this face already.")
