import io
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.browser import PATIENCE_MS, QUIET_FLAGS, Tab
from tests.support.photos import group, opened


@pytest.fixture(scope="package")
def browser(tmp_path_factory, portraits):
    """Its camera shows the second photo of the first portrait."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("The console's tests need chromium on PATH (Debian: apt-get install chromium).")
    film = tmp_path_factory.mktemp("camera") / "film.mjpeg"
    opened(io.BytesIO(group(portraits[0][1]))).save(film, "JPEG")
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS + camera)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def context(browser):
    """Shared, since a new one costs a second. The console keeps nothing beyond its tab."""
    return browser.new_context(reduced_motion="reduce")


@pytest.fixture
def open_tab(context):
    """Any fault in any tab fails the test."""
    tabs = []

    def open_tab(url):
        tabs.append(Tab(context, f"{url}/"))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server.url)


@pytest.fixture
def sign_in(tab, server, gallery):
    """Opens the console with a key that is tied to the test's gallery."""
    return lambda role="enroll": tab.sign_in(server.new_key(role, galleries=[gallery])["key"])
