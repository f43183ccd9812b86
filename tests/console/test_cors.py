"""Calls from other sites' pages, in a real browser."""

import pytest

from faceodds.errors import InvalidInputError
from faceodds.settings import Settings
from tests.support.listener import listener
from tests.support.server import Server

CALL = """async ([url, key]) => {
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  const reply = await fetch(url, { method: "PATCH", headers, body: "{}" }).catch(() => null);
  return reply && [reply.status, reply.headers.has("X-Request-ID")];
}"""


@pytest.mark.thorough
def test_only_listed_origins_may_call_and_by_default_none(context, server, tmp_path):
    def site():
        return listener(lambda request: (200, b"<p>A site", ("Content-Type", "text/html")))

    def call(origin, service, key):
        with context.new_page() as page:
            page.goto(origin.url)
            return page.evaluate(CALL, [f"{service.url}/v1/galleries/default", key])

    with (
        site() as listed,
        site() as other,
        Server(tmp_path / "data", "--model=builtin", f"--cors-origins={listed.url}/") as open_one,
    ):
        assert call(listed, open_one, open_one.key) == [200, True]
        assert call(listed, open_one, "wrong") == [401, True]
        assert call(other, open_one, open_one.key) is None
        assert call(listed, server, server.key) is None
        asking = {"Origin": other.url, "Access-Control-Request-Method": "POST"}
        dialect = open_one.http.options("/api/v1/detection/detect", headers=asking)
        assert dialect.headers["Access-Control-Allow-Origin"] == "*"


def test_origins_are_read_as_browsers_send_them_and_reach_the_workers(monkeypatch):
    given = Settings.given(cors_origins=["https://App.example:443/, http://localhost:3000"])
    monkeypatch.setenv("FACEODDS_CORS_ORIGINS", given.as_environment()["FACEODDS_CORS_ORIGINS"])
    assert Settings().cors_origins == ["https://app.example", "http://localhost:3000"]
    for wrong in ("*", "null", "app.example", "https://app.example/page"):
        with pytest.raises(InvalidInputError, match="must look like"):
            Settings.given(cors_origins=wrong)
