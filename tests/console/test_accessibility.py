"""Every view on a phone and a desk, light and dark, by axe-core and by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import upload
from tests.console.tour import tour
from tests.support.assets import axe_script
from tests.support.photos import group

SERIOUS_FINDINGS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}"""
# What can be pressed is a control of the browser's own, and in the order of the Tab key.
OUT_OF_REACH = """() => [...(document.querySelector("dialog") ?? document).querySelectorAll("*")]
  .filter((element) => element.checkVisibility() && getComputedStyle(element).cursor === "pointer")
  .filter((element) => {
    const control = element.closest("a[href], button, summary, input, select, label");
    return !control || (control.control ?? control).tabIndex < 0;
  })
  .map((element) => element.outerHTML)"""


@pytest.mark.thorough
def test_no_view_has_a_serious_finding_or_needs_a_mouse(server, gallery, tab, portraits):
    page, findings = tab.page, []
    for stop in tour(tab, server, gallery, portraits):
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe_script())
        for width, scheme in ((390, "dark"), (1280, "light")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            found = page.evaluate(SERIOUS_FINDINGS) + page.evaluate(OUT_OF_REACH)
            if page.evaluate("document.documentElement.scrollWidth") > width:
                found.append("It is wider than the screen.")
            findings += [(stop, width, finding) for finding in found]
    assert findings == []

    page.evaluate("document.body.append(document.createElement('button'))")
    assert page.evaluate(SERIOUS_FINDINGS) == ["button-name: <button></button>"]


@pytest.mark.thorough
def test_a_face_is_chosen_and_enrolled_by_keyboard_alone(server, gallery, sign_in, portraits):
    tab = sign_in()
    page = tab.page

    def press(name):
        target = page.get_by_role("button", name=name, exact=True).last
        expect(target).to_be_visible()
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {name}.")

    press("Add your first person")
    with page.expect_file_chooser() as chooser:
        press("Choose photos")
    chooser.value.set_files(upload(group(portraits[0][0], portraits[1][0])))
    page.keyboard.type("Bob\n")
    press("Use face 2")
    expect(tab.dialog).to_contain_text("1 of 1 photo added")
    press("Done")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    assert server.ask("verify", portraits[1][1], person="Bob", gallery=gallery)["match"]
    tab.forgive(422)
