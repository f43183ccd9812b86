"""Keys, galleries, the model and the page itself, in a real browser."""

import pytest
from playwright.sync_api import expect

from faceodds.faces.encoders.registry import MBF
from tests.console.browser import upload
from tests.support.server import Server, bearer, body_of, problem_of

VIEWS = ("Identify", "People", "Sightings", "Compare", "Health", "Galleries", "Keys", "Model")


def test_the_page_needs_no_key_and_allows_nothing_inline_or_foreign(server):
    page = server.http.get("/", headers={"Authorization": ""})
    policy = dict(
        part.split(" ", 1) for part in page.headers["content-security-policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == "'self'"
    for name in ("nothing.js", "..%2Fsettings.py", "views", "%00"):
        assert problem_of(server.http.get(f"/console/{name}")) == (404, "not_found")


def test_the_links_key_leaves_the_address_and_lasts_until_sign_out(server, tab):
    page = tab.sign_in(server.key).page
    assert server.key not in page.url
    page.reload()
    tab.press("Sign out")
    page.reload()
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown, expired or revoked")
    tab.forgive(401)
    page.get_by_label("API key").fill(server.key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(VIEWS)


def test_a_tied_admin_key_sees_only_its_gallery_and_is_signed_out_once_revoked(
    server, gallery, tab
):
    key = server.new_key("admin", galleries=[gallery])
    page = tab.sign_in(key["key"]).page
    expect(page.get_by_label("Gallery").get_by_role("option")).to_have_text([gallery])
    tab.visit("Galleries")
    expect(page.get_by_role("link", name="Keys")).to_have_count(0)
    expect(page.get_by_role("button", name="New gallery")).to_have_count(0)
    server.http.delete(f"/v1/keys/{key['key_id']}")
    page.get_by_role("link", name="People").click()
    expect(page.get_by_role("alert")).to_have_text("The key was revoked, or has expired.")
    tab.forgive(401)


def test_an_admin_makes_and_removes_a_gallery_and_a_key(server, gallery, tab):
    page, name = tab.sign_in(server.key).page, f"{gallery}.new"
    tab.visit("Galleries")
    tab.press("New gallery")
    page.keyboard.type(name)
    tab.confirm("Create")
    expect(page.get_by_label("Gallery")).to_have_value(name)
    row = page.get_by_role("row").filter(has_text=name)
    tab.press("Settings", row)
    tab.dialog.get_by_label("Highest false-match rate").fill("0.00001")
    tab.confirm("Save")
    expect(row).to_contain_text("1 in 100,000")

    tab.visit("Keys")
    tab.press("New key")
    page.keyboard.type("<b>door</b>")
    tab.dialog.get_by_label("May use").select_option(name)
    tab.press("Create")
    secret = bearer(page.get_by_label("Key", exact=True).input_value())
    tab.confirm("Done")
    (seen,) = body_of(server.http.get("/v1/galleries", headers=secret))["items"]
    assert (seen["name"], seen["max_false_match_rate"]) == (name, 1e-5)
    expect(row).to_contain_text("<b>door</b>")
    tab.press("Revoke", row)
    tab.confirm("Revoke")
    assert problem_of(server.http.get("/v1/key", headers=secret)) == (401, "invalid_key")

    tab.visit("Galleries")
    tab.press("Delete", row)
    tab.press("Delete", tab.dialog)
    assert server.http.get(f"/v1/galleries/{name}").is_success
    tab.dialog.get_by_role("textbox").fill(name)
    tab.confirm("Delete")
    expect(row).to_have_count(0)
    expect(page.get_by_label("Gallery")).to_have_value("default")


def test_every_view_fits_a_phone_behind_a_proxys_path_prefix(server, gallery, open_tab, portraits):
    server.ask("enroll", portraits[0][0], person="W" * 255, gallery=gallery)
    tab = open_tab(f"{server.url}/faces")
    page = tab.page
    # Plays the proxy. Whatever lacks the prefix counts as an outside request.
    page.route(
        f"{tab.url}**",
        lambda route: route.continue_(url=route.request.url.replace("/faces/", "/", 1)),
    )
    page.set_viewport_size({"width": 360, "height": 700})
    tab.sign_in(server.key)
    page.get_by_label("Gallery").select_option(gallery)
    expect(page.get_by_text("Search among 1 person")).to_be_visible()
    tab.choose("Choose photo", upload(portraits[0][1]))
    page.locator(".matched").scroll_into_view_if_needed()
    expect(page.locator(".matched img")).to_be_visible()
    for view in VIEWS:
        tab.visit(view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_the_model_view_shows_the_card_the_licences_and_the_lack_of_a_liveness_check(server, tab):
    page = tab.sign_in(server.key).page
    tab.visit("Model")
    expect(page.get_by_text("There is no liveness check.")).to_be_visible()
    expect(page.get_by_role("definition").filter(has_text="MIT")).to_be_visible()
    card = page.get_by_label("Model card")
    expect(card.get_by_role("heading", level=2)).to_contain_text("sface")
    expect(card.get_by_role("cell", name="%").first).to_be_visible()
    expect(page.get_by_text("faceodds reencode")).to_have_count(0)


def test_the_fallback_model_is_announced_with_the_way_to_upgrade(open_tab, tmp_path, weights_dir):
    # With no weights and no hub, a new data directory falls back.
    with Server(tmp_path / "data", env={"HF_HOME": tmp_path}) as fallback:
        tab = open_tab(fallback.url).sign_in(fallback.key)
        page = tab.page
        page.get_by_role("link", name="How to upgrade").click()
        expect(page.locator(".notice.warn")).to_contain_text("faceodds reencode --model sface")
        card = page.get_by_role("region", name="Weights")
        expect(card.get_by_text("Missing", exact=True)).to_have_count(3)
        tab.choose("Choose files", upload(b"not weights", "face.onnx"))
        expect(card.get_by_role("alert")).to_contain_text("SHA-256")
        tab.forgive(422)
        tab.choose("Choose files", list(weights_dir.iterdir()))
        expect(page.locator(".notice.warn")).to_contain_text("The weights of sface are ready")
        expect(card.get_by_text("Here", exact=True)).to_have_count(2)


@pytest.mark.thorough
def test_a_stronger_models_file_is_handed_over(open_tab, tmp_path, weights_dir, mbf_file):
    with Server(tmp_path / "data", "--weights-dir", weights_dir) as service:
        tab = open_tab(service.url).sign_in(service.key)
        tab.visit("Model")
        card = tab.page.get_by_role("region", name="Weights")
        expect(card.get_by_role("link")).to_have_attribute("href", MBF.url)
        tab.choose("Choose files", [mbf_file])
        expect(card).to_contain_text("faceodds reencode --model mbf")
        assert MBF.is_in(service.data_dir / "weights")


def test_an_admin_makes_a_key_that_expires_and_rotates_it(tab, server):
    def shown_key():
        key = tab.page.get_by_role("textbox", name="Key", exact=True).input_value()
        tab.confirm("Done")
        return key

    tab.sign_in(server.key).visit("Keys")
    tab.press("New key")
    tab.dialog.get_by_label("Name").fill("seasonal")
    tab.dialog.get_by_label("Expires in days").fill("30")
    tab.press("Create", tab.dialog)
    old = shown_key()
    tab.press("Rotate", tab.page.get_by_role("row").filter(has_text="seasonal"))
    tab.dialog.get_by_label("The old one stops").select_option("Now")
    tab.press("Rotate", tab.dialog)
    new = shown_key()
    replies = [server.http.get("/v1/key", headers=bearer(key)) for key in (old, new)]
    assert [reply.status_code for reply in replies] == [401, 200]
    keys = body_of(server.http.get("/v1/keys?limit=1000"))["items"]
    assert [bool(key["expires_at"]) for key in keys if key["name"] == "seasonal"] == [True, True]
