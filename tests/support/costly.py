"""Requests that are cheap to send and could be dear to answer, for tests and a benchmark.

Each function sends one to a server of our own, and gives the codes that came back.
"""

import json
import re
import socket
import struct
import time
import zlib
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from PIL import Image

from faceodds import limits
from tests.support.photos import as_base64, encoded
from tests.support.server import bearer, body_of

MB = 10**6
LARGEST = (12_000, 10_000)


def memory(server, field="VmHWM"):
    """The peak since the last `reset_peak`, in bytes. `VmRSS` is the present."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024


def reset_peak(server):
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    return memory(server)


def metric(server, name):
    return float(re.search(rf"^{re.escape(name)} (.*)", server.http.get("/metrics").text, re.M)[1])


def in_progress(server):
    return metric(server, "faceodds_queue_depth") - 1  # The one that asks.


def searches(server):
    return metric(server, 'faceodds_stage_seconds_count{stage="search"}')


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never came about."
        time.sleep(0.02)


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=120)


def head(path, key, length):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
    lines += [f"Authorization: Bearer {key}", f"Content-Length: {length}", "", ""]
    return "\r\n".join(lines).encode()


def code_from(connection):
    received = b""
    while not (found := re.search(rb'"code":"(\w+)"', received)):
        more = connection.recv(65536)
        assert more, received
        received += more
    return found[1].decode()


def png_of(header, pixels):
    """From the fields of its header, and its compressed pixels."""

    def chunk(kind, content):
        check = struct.pack(">I", zlib.crc32(kind + content))
        return struct.pack(">I", len(content)) + kind + content + check

    chunks = chunk(b"IHDR", struct.pack(">IIBBxxB", *header)), chunk(b"IDAT", pixels)
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks) + chunk(b"IEND", b"")


@cache
def png(width, height, channels=3, *, truncated=False, last_filter=0):
    """Black, so that it takes a thousandth of its pixels' room. No filter is numbered over 4."""
    packer, size = zlib.compressobj(), (height - 1) * (1 + width * channels)
    pieces = [packer.compress(bytes(min(MB, size - done))) for done in range(0, size, MB)]
    pieces += packer.compress(bytes([last_filter]) + bytes(width * channels)), packer.flush()
    whole = png_of((width, height, 8, {1: 0, 3: 2, 4: 6}[channels], 0), b"".join(pieces))
    return whole[: len(whole) * 98 // 100] if truncated else whole


@cache
def truncated_jpeg(size, *, progressive):
    return encoded(Image.new("RGB", size), "JPEG", progressive=progressive)[:-100_000]


def post(server, key, call, body):
    content = body if isinstance(body, bytes) else json.dumps(body)
    headers = bearer(key) | {"Content-Type": "application/json"}
    reply = server.http.post(f"/v1/{call}", content=content, headers=headers).json()
    outcomes = [item["problem"] or {} for item in reply["items"]] if "items" in reply else [reply]
    return {outcome.get("code", "ok") for outcome in outcomes}


def combining_label(server, key, photo):
    label = "a" + "\u0301" * 40_000 + "\u0316" * 40_000
    return post(server, key, "verify", {"person": label, "image": as_base64(photo)})


@contextmanager
def stalled_uploads(server, key, count):
    """Gives their connections."""
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(server)) for _ in range(count)]
        for connection in connections:
            connection.sendall(head("/v1/identify", key, 1000) + b"{")
        yield connections


def damaged_batch(server, key, count=40):
    item = {"image": as_base64(png(4000, 3000, truncated=True))}
    return post(server, key, "identify/batch", {"items": [item] * count})


def huge_damaged_batch(server, key):
    photos = [png(*LARGEST, truncated=True), png(*LARGEST, last_filter=9)]
    photos += [truncated_jpeg(LARGEST, progressive=one) for one in (False, True)]
    return post(server, key, "identify/batch", {"items": [{"image": as_base64(p)} for p in photos]})


def huge_photo(server, key, call="identify", **fields):
    return post(server, key, call, {"image": as_base64(png(*LARGEST)), **fields})


def huge_photo_in_vain(server, key):
    return {
        *huge_photo(server, key, gallery="nowhere"),
        *huge_photo(server, key, measure="nothing"),
        *huge_photo(server, key, "verify", person="Nobody"),
        *huge_photo(server, key, "enroll", person="Ada"),
    }


def fill_with_bulky_people(server, gallery, photo, count):
    """All alike, and with all the metadata that a person may have."""
    embedded = server.ask("embed", photo)
    face = {"embedding": embedded["faces"][0]["embedding"]}
    face["metadata"] = {"notes": "x" * (limits.MAX_METADATA_BYTES - 20)}
    items = [face | {"person": str(number)} for number in range(count)]
    batch = {"gallery": gallery, "encoder": embedded["encoder"], "items": items}
    body_of(server.http.post("/v1/enroll/batch", json=batch))


def huge_reply(server, key, gallery, photo, count=40):
    items = [{"image": as_base64(photo), "limit": 1000}] * count
    return post(server, key, "identify/batch", {"gallery": gallery, "items": items})


def unknown_keys(server, key, count=1_000_000):
    return post(server, key, "identify", b"{%s}" % b",".join(b'"%d":0' % n for n in range(count)))


def nested_json(server, key):
    return post(server, key, "identify", b'{"eyes":[%s0]}' % (b'{"":[]},' * 1_300_000))


def wide_text(server, key, size=90 * MB):
    """One emoji makes Python keep four bytes for each character."""
    item = b'{"image":"\\ud83d\\ude00%s"}' % (b"A" * size)
    return post(server, key, "identify/batch", b'{"items":[%s]}' % item)


def large_photos(server, key, count=4):
    item = {"image": as_base64(png(6000, 5000, 4))}
    return post(server, key, "identify/batch", {"items": [item] * count})


def thin_photo(server, key):
    return post(server, key, "identify", {"image": as_base64(png(1, 120_000_000, 1))})


@contextmanager
def abandoned_batches(server, key, photo, count=5):
    """They are under way within the block, and left at its end."""
    body = json.dumps({"items": [{"image": as_base64(photo)}] * 1000}).encode()
    before = searches(server)
    with ExitStack() as stack:
        for _ in range(count):
            connection = stack.enter_context(connect(server))
            connection.sendall(head("/v1/identify/batch", key, len(body)) + body)
        wait_until(lambda: searches(server) > before + 5)
        yield


def endless_headers(server, size=67 * MB):
    with connect(server) as connection:
        with suppress(ConnectionError):
            connection.sendall(b"GET /health HTTP/1.1\r\nX-Long: " + b"a" * size)
        return {code_from(connection)}


def in_turn(server, key, photo):
    """Each at its full size, by name, as a function that sends it and gives the codes."""
    gallery = server.new_gallery()
    fill_with_bulky_people(server, gallery, photo, 1000)

    def stall():
        with stalled_uploads(server, key, 256) as uploads:
            return set(map(code_from, uploads))

    def abandon():
        with abandoned_batches(server, key, photo):
            return set()

    return {
        "A label of 80,000 combining marks": lambda: combining_label(server, key, photo),
        "256 uploads that stall": stall,
        "40 truncated 12-megapixel PNGs": lambda: damaged_batch(server, key),
        "4 damaged 120-megapixel photos": lambda: huge_damaged_batch(server, key),
        "A 120-megapixel PNG with wrong fields": lambda: huge_photo_in_vain(server, key),
        "A batch whose reply would be 660 MB": lambda: huge_reply(server, key, gallery, photo),
        "750,000 unknown JSON keys": lambda: unknown_keys(server, key, 750_000),
        "A million unknown JSON keys": lambda: unknown_keys(server, key),
        "2.6 million JSON objects and arrays": lambda: nested_json(server, key),
        "90 MB of text with one emoji": lambda: wide_text(server, key),
        "A 1 x 120,000,000 PNG": lambda: thin_photo(server, key),
        "Five batches whose caller leaves": abandon,
        "67 MB of headers": lambda: endless_headers(server),
        "Four 30-megapixel RGBA PNGs": lambda: large_photos(server, key),
        "A sound 120-megapixel PNG": lambda: huge_photo(server, key),
    }
