"""A page in Chromium that records whatever went wrong in it."""

from playwright.sync_api import expect

from tests.support.photos import encoded, opened
from tests.support.server import body_of

# The machine may be slow, and only a failing test ever waits this long.
PATIENCE_MS = 60_000
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def upload(photo, name="photo.png"):
    """From bytes, or from an ORL file."""
    data = photo if isinstance(photo, bytes) else encoded(opened(photo))
    return {"name": name, "mimeType": "image/png", "buffer": data}


def faces_by_label(server, gallery):
    people = body_of(server.http.get(f"/v1/galleries/{gallery}/people"))["items"]
    return {person["person"]: person["faces"] for person in people}


def path_of(gallery, person):
    return f"/v1/galleries/{gallery}/people/{person['person_id']}"


def verdicts(page):
    return page.get_by_role("article").get_by_role("heading", level=2)


class Tab:
    """`faults` holds script errors, alerts, failed requests and requests outside `url`."""

    def __init__(self, context, url):
        self.url = url
        self.faults = []
        self.page = page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", self._alerted)
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("request", self._asked)
        self.dialog = page.get_by_role("dialog").last

    def _alerted(self, alert):
        self.faults.append(f"alert: {alert.message}")
        alert.dismiss()

    def _asked(self, request):
        if not request.url.startswith((self.url, "blob:", "data:")):
            self.faults.append(f"outside request: {request.url}")

    def forgive(self, *statuses):
        """Chromium logs each refusal as an error, even one that the page then explains."""
        for status in statuses:
            self.faults.remove(next(f for f in self.faults if f"status of {status}" in f))

    def forgive_all(self, words):
        self.faults = [fault for fault in self.faults if words not in fault]

    def sign_in(self, key):
        self.page.goto(f"{self.url}#key={key}")
        expect(self.page.get_by_role("heading", name="Identify")).to_be_visible()
        return self

    def visit(self, view):
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(self.page.get_by_role("heading", level=1)).to_contain_text(view, ignore_case=True)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).first.click()

    def choose(self, button, files, within=None):
        with self.page.expect_file_chooser() as chooser:
            self.press(button, within)
        chooser.value.set_files(files)

    def drop(self, path, target):
        """As from a file manager, so a folder works too."""
        box = target.bounding_box()
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        browser = self.page.context.new_cdp_session(self.page)
        for step in ("dragEnter", "dragOver", "drop"):
            place = {"x": box["x"] + 9, "y": box["y"] + 9}
            browser.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})

    def confirm(self, verb):
        self.press(verb, self.dialog)
        expect(self.page.get_by_role("dialog")).to_have_count(0)
