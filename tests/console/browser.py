"""A page in Chromium that records whatever went wrong in it."""

from playwright.sync_api import expect

from tests.support.photos import encoded, opened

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
    """From bytes, or from an ORL file, whose format browsers cannot show."""
    data = photo if isinstance(photo, bytes) else encoded(opened(photo))
    return {"name": name, "mimeType": "image/png", "buffer": data}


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

    def confirm(self, verb):
        self.press(verb, self.dialog)
        expect(self.page.get_by_role("dialog")).to_have_count(0)
