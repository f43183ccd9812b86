"""The OpenAPI page, in a real browser."""

import base64
import json

import pytest
from playwright.sync_api import expect

from tests.console.browser import upload


@pytest.mark.thorough
def test_try_it_out_enrolls_and_identifies_in_both_forms_with_default_fields(
    server, tab, portraits
):
    page, photos = tab.page, portraits[-1]
    page.goto(f"{server.url}/docs")
    tab.press("Authorize")
    page.locator(".auth-container input").first.fill(server.key)
    page.keyboard.press("Enter")
    page.locator(".close-modal").click()

    def try_out(operation, photo, as_json=False):
        block = page.locator(f"#operations-Matching-{operation}")
        block.locator(".opblock-summary-control").click()
        tab.press("Try it out", block)
        if as_json:
            block.get_by_label("Request content type").select_option("application/json")
            box = block.locator("textarea.body-param__text")
            assert json.loads(box.input_value()) == {"image": "<base64>"}
            image = base64.b64encode(photo.read_bytes()).decode()
            box.fill(box.input_value().replace("<base64>", image))
        else:
            block.locator("input[type=file]").set_input_files(upload(photo))
        with page.expect_response(f"{server.url}/v1/*") as answered:
            tab.press("Execute", block)
        reply = answered.value
        expect(block.locator(".live-responses-table")).to_contain_text(str(reply.status))
        assert reply.ok, reply.text()
        return json.loads(reply.text())

    enrolled = try_out("enroll_face", photos[0])
    try:
        (face,) = try_out("identify_faces", photos[1], as_json=True)["faces"]
    finally:
        server.http.delete(f"/v1/galleries/default/people/{enrolled['person_id']}")
    assert face["match"]["person_id"] == enrolled["person_id"]
