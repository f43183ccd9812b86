"""Identify and compare, in a real browser."""

import base64

from playwright.sync_api import expect

from tests.console.browser import upload
from tests.support.photos import blank, group

HOSTILE = "<img src=x onerror=alert(1)>"
HAND_OVER = """(element, [type, data]) => {
  const files = new DataTransfer();
  files.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], "photo.png"));
  element.dispatchEvent(type === "drop"
    ? new DragEvent(type, { dataTransfer: files, bubbles: true })
    : new ClipboardEvent(type, { clipboardData: files, bubbles: true }));
}"""


def verdicts(page):
    return page.get_by_role("article").get_by_role("heading", level=2)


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
    expect(page.locator(".frame")).to_have_text(["Ada", "Unknown"])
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
    tab.confirm("Take photo")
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

    # The browser cannot show this format, but the service reads it.
    tab.choose("Choose photo", portraits[0][1])
    expect(verdicts(page)).to_have_text(["Ada"])


def test_compare_gives_a_verdict_and_terms_that_add_up_to_the_score(sign_in, portraits):
    tab = sign_in("identify")
    page, (ada, bob) = tab.page, portraits[:2]
    tab.visit("Compare")
    first, second = (page.get_by_label(f"The {side} photo") for side in ("first", "second"))
    tab.choose("Choose photo", upload(ada[0]), first)
    tab.choose("Choose photo", upload(ada[1]), second)
    expect(page.get_by_role("heading", name="Same person")).to_be_visible()
    *terms, score = map(float, page.locator(".evidence td:last-child").all_inner_texts())
    assert len(terms) > 1
    assert abs(sum(terms) - score) < 0.1

    page.get_by_label("Measure").select_option("liu")
    tab.choose("Choose photo", upload(bob[0]), second)
    expect(page.get_by_role("heading", name="No match")).to_be_visible()

    tab.choose("Choose photo", upload(blank()), second)
    expect(page.get_by_role("alert")).to_have_text("No face was found in the second photo.")
    tab.forgive(422)
