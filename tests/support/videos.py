"""Real faces that walk through a made-up scene: as a video file, or from a camera on loopback."""

import base64
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import cv2
import numpy as np

from tests.support.photos import opened


@dataclass(frozen=True)
class Walk:
    """A portrait, `height` pixels high, that goes from one share of the frame to another."""

    portrait: Path
    start: float
    end: float
    origin: tuple[float, float] = (0.4, 0.5)
    goal: tuple[float, float] = (0.6, 0.5)
    height: int = 112

    def draw(self, frame, time):
        if self.start <= time < self.end:
            done = (time - self.start) / (self.end - self.start)
            middle = np.add(self.origin, done * np.subtract(self.goal, self.origin))
            picture = _scaled(self.portrait, self.height)
            x, y = (middle * frame.shape[1::-1] - np.divide(picture.shape[1::-1], 2)).astype(int)
            frame[y : y + picture.shape[0], x : x + picture.shape[1]] = picture


@cache
def _scaled(path, height):
    portrait = opened(path)
    return np.asarray(portrait.resize((portrait.width * height // portrait.height, height)))


@cache
def backdrop(size):
    """Patches of colour with some texture."""
    rng = np.random.default_rng(0)
    patches = cv2.resize(rng.integers(60, 170, (5, 8, 3), np.uint8), size, interpolation=0)
    texture = cv2.resize(rng.integers(0, 24, (size[1] // 6, size[0] // 6, 3), np.uint8), size)
    return patches + texture


def scene(walks, time, size=(400, 200)):
    """Later walks pass in front of earlier ones."""
    frame = backdrop(size).copy()
    for walk in walks:
        walk.draw(frame, time)
    return frame


def write_frames(path, frames, rate=10, rotation=0, **container_options):
    with av.open(str(path), "w", options=container_options) as container:
        stream = None
        for pixels in frames:
            if stream is None:
                options = {"preset": "superfast", "g": str(2 * rate)}
                stream = container.add_stream("libx264", rate, options=options)
                stream.height, stream.width = pixels.shape[:2]
                if rotation:
                    stream.set_display_rotation(rotation)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


def write_video(path, walks, seconds, **options):
    return write_frames(path, (scene(walks, n / 10) for n in range(round(seconds * 10))), **options)


class _Camera(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        login = base64.b64encode(f"admin:{camera.password}".encode()).decode()
        if self.headers.get("Authorization") != f"Basic {login}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
        elif camera.is_up:
            self.send_response(200)
            self.send_header("Content-Type", camera.content_type)
            self.end_headers()
            with suppress(OSError):
                for chunk in camera.chunks(camera):
                    if not camera.is_up:
                        return
                    self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


def _jpegs(camera):
    while True:
        walks = [Walk(portrait, 0, 1) for portrait in camera.showing]
        jpeg = cv2.imencode(".jpg", scene(walks, 0.5))[1].tobytes()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        yield head.encode() + jpeg + b"\r\n"
        time.sleep(0.05)


@contextmanager
def camera(chunks=_jpegs, content_type="multipart/x-mixed-replace;boundary=frame"):
    """By default an MJPEG camera. Set its `showing` to a list of portraits, and its `is_up`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Camera) as server:
        server.chunks, server.content_type = chunks, content_type
        server.showing, server.is_up, server.password = [], True, "hunter2"
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.url = server.origin.replace("//", "//admin:hunter2@") + "/video?pwd=hunter2"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.is_up = False
            server.shutdown()
