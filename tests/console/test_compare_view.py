"""Compare, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import upload
from tests.support.photos import blank, encoded, group, opened


@pytest.fixture
def comparing(sign_in, portraits):
    """The view with its first photo in place, and a function that gives the second."""
    tab = sign_in("identify")
    tab.visit("Compare")
    tab.choose("Choose photo", upload(portraits[0][0]), tab.page.get_by_label("The first photo"))
    second = tab.page.get_by_label("The second photo")
    return tab.page, lambda photo: tab.choose("Choose photo", upload(photo), second)


def is_past_the_mark(page):
    reached, mark = (page.locator(part).bounding_box() for part in (".reached", ".needed"))
    return reached["x"] + reached["width"] >= mark["x"]


def test_why_agrees_with_the_verdict_and_its_terms_lie_deeper_in_plain_words(comparing, portraits):
    page, compare_with = comparing
    for photo, verdict in ((portraits[0][1], "Same person"), (portraits[1][0], "No match")):
        compare_with(photo)
        expect(page.get_by_role("heading", name=verdict)).to_be_visible()
        expect(page.get_by_text("A match needs 1 in 10,000")).to_be_visible()
        assert is_past_the_mark(page) == (verdict == "Same person")
        expect(page.locator(".evidence")).to_be_hidden()
        page.get_by_text("The evidence behind the score").click()
        *terms, score, needed = map(
            float, page.locator(".evidence td:last-child").all_inner_texts()
        )
        assert sum(terms) == pytest.approx(score, abs=0.1)
        assert (score >= needed) == (verdict == "Same person")
        words = page.locator(".evidence").inner_text()
        assert "Angle" in words
        assert not any(jargon in words for jargon in ("liu", "discriminant", "_"))

    page.get_by_label("Measure").select_option("Cosine over distance (Liu)")
    expect(page.get_by_text("Only the learned odds")).to_be_attached()
    assert not is_past_the_mark(page)
    compare_with(blank())
    expect(page.get_by_label("The second photo").get_by_role("alert")).to_contain_text("No face")
    expect(page.get_by_label("Result")).to_be_empty()


@pytest.mark.thorough
def test_a_dark_face_gets_no_odds_and_a_group_photo_offers_each_face(server, comparing, portraits):
    page, compare_with = comparing
    ada, bob = portraits[:2]
    dark = encoded(opened(ada[1]).point(lambda level: level // 64))
    assert server.ask("compare", ada[0], other=dark)["reason"] == "poor_quality"
    compare_with(dark)
    result = page.get_by_label("Result")
    expect(result.get_by_role("heading")).to_have_text(["Cannot tell"])
    expect(result).to_contain_text("The second face is")
    expect(result).not_to_contain_text("1 in")

    compare_with(group(bob[0], ada[1]))
    expect(result).to_contain_text("No match")
    expect(page.get_by_text("Using face 1 of 2")).to_be_visible()
    page.get_by_role("button", name="Use face 2").click()
    expect(result).to_contain_text("Same person")
