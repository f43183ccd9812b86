"""Stale pages, risky settings, outages and rate limits, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import path_of, upload, verdicts
from tests.support.server import body_of

pytestmark = pytest.mark.thorough


def test_a_stale_form_undoes_nothing_and_a_loose_rate_needs_consent(
    server, gallery, sign_in, portraits
):
    path = f"/v1/galleries/{gallery}"
    server.http.patch(path, json={"keep_crops": False})
    tab = sign_in("admin")
    tab.visit("Galleries")
    tab.press("Settings")
    tab.dialog.get_by_label("Record each decision").check()
    server.http.patch(path, json={"keep_crops": True, "max_false_match_rate": 1e-6})
    tab.confirm("Save")
    saved = body_of(server.http.get(path))
    assert (saved["keep_crops"], saved["max_false_match_rate"]) == (True, 1e-6)
    assert saved["audit_decisions"]

    expect(tab.page.get_by_text("Audited")).to_be_visible()
    tab.press("Settings")
    tab.dialog.get_by_label("Highest false-match rate").fill("0.9")
    tab.press("Save")
    assert body_of(server.http.get(path)) == saved
    tab.dialog.get_by_label("up to 90% of strangers will be given").check()
    server.http.patch(path, json={"max_false_match_rate": 1e-5})
    tab.press("Save")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("just changed the same setting")
    assert body_of(server.http.get(path))["max_false_match_rate"] == 1e-5
    tab.confirm("Cancel")

    server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    tab.press("Delete")
    expect(tab.dialog).to_contain_text("This erases 1 person")
    server.ask("enroll", portraits[1][0], person="Bob", gallery=gallery)
    tab.dialog.get_by_role("textbox").fill(gallery)
    tab.press("Delete", tab.dialog)
    expect(tab.dialog).to_contain_text("This erases 2 people")
    assert server.http.get(path).is_success


def test_a_bad_number_and_the_last_admin_key_are_explained_in_the_forms_words(server, tab):
    last = server.new_key("admin")
    page = tab.sign_in(last["key"]).page

    def without_other_keys(route):
        keys = [key for key in route.fetch().json()["items"] if key["key_id"] == last["key_id"]]
        route.fulfill(json={"items": keys, "next_cursor": None})

    page.route("**/v1/keys?*", without_other_keys)  # Other tests need the shared service's own.
    tab.visit("Keys")
    tab.press("Revoke")
    expect(tab.dialog).to_contain_text("This is the last key that can manage keys")
    tab.confirm("Cancel")
    tab.press("New key")
    tab.dialog.get_by_label("Name").fill("door")
    tab.dialog.get_by_label("Requests a minute").fill("999999999999")
    tab.press("Create")
    alert = tab.dialog.get_by_role("alert")
    expect(alert).to_contain_text("Requests a minute: Input should be less")
    expect(alert).not_to_contain_text("rate_limit")
    tab.forgive(422)


def test_an_outage_keeps_the_key_and_a_hung_request_ends(server, gallery, sign_in, portraits):
    server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    tab = sign_in()
    page = tab.page
    page.route("**/v1/**", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("You are still signed in.")).to_be_visible()
    page.unroute("**/v1/**")
    tab.press("Try again")
    expect(page.get_by_text("Search among 1 person")).to_be_visible()
    tab.forgive_all("ERR_FAILED")

    # The page's patience shrinks from half a minute. A fake clock would stay with the context.
    page.evaluate("""() => {
      const real = (window.realTimeout = setTimeout);
      window.setTimeout = (action, wait) => real(action, wait >= 30_000 ? 200 : wait);
    }""")
    page.route("**/v1/detect", lambda route: None)
    tab.choose("Choose photo", upload(portraits[0][1]))
    expect(page.get_by_role("alert")).to_contain_text("taking too long")
    page.evaluate("() => { window.setTimeout = window.realTimeout }")
    page.route("**/v1/detect", lambda route: route.continue_())
    tab.press("Try again")
    expect(verdicts(page)).to_have_text(["Ada"])


def test_a_key_with_a_low_rate_limit_gets_every_thumbnail(server, gallery, tab, portraits):
    for number in range(24):
        server.ask("enroll", portraits[0][0], person=f"Member {number}", gallery=gallery)
    key = server.new_key("enroll", galleries=[gallery], rate_limit=12)["key"]
    tab.sign_in(key).visit("People")
    expect(tab.page.locator(".tile img")).to_have_count(24)


def test_a_rename_meanwhile_hides_no_warning_and_a_closed_dialog_no_failure(
    server, gallery, sign_in, portraits
):
    ada = server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    server.ask("enroll", portraits[1][0], person="Bob", gallery=gallery)
    tab = sign_in()
    page, held = tab.page, []
    tab.visit("People")
    page.get_by_role("link", name="Ada").click()
    tab.press("Add photos")
    expect(tab.dialog).to_be_visible()
    server.http.patch(path_of(gallery, ada), json={"person": "Lovelace"})
    tab.choose("Choose photos", upload(portraits[1][1]), tab.dialog)
    expect(tab.dialog).to_contain_text("do not match this person")
    tab.confirm("Cancel")

    tab.press("Rename")
    tab.dialog.get_by_label("Name").fill("Bob")
    page.route(f"**{path_of(gallery, ada)}?*", lambda route: held.append(route), times=1)
    with page.expect_request(f"**{path_of(gallery, ada)}?*"):
        tab.press("Rename", tab.dialog)
    tab.confirm("Cancel")
    held[0].continue_()
    expect(page.locator(".toast")).to_contain_text("Somebody else has that name")
    tab.forgive(409)
