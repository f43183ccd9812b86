"""Speaking CompreFace's API to a server."""

from pathlib import Path

import httpx


class Dialect(httpx.Client):
    """Paths are under /api/v1, and photos are paths or bytes."""

    def __init__(self, server, key):
        headers = {} if key is None else {"x-api-key": key}
        url = f"{server.url}/api/v1"  # Plain HTTP, so loading certificates would only cost time.
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)
        self.key = key

    def upload(self, path, file=None, **others):
        photos = others if file is None else {"file": file}
        files = {
            name: ("image.jpg", photo.read_bytes() if isinstance(photo, Path) else photo)
            for name, photo in photos.items()
        }
        return self.post(path, files=files)

    def add(self, subject, photo):
        reply = self.upload(f"recognition/faces?subject={subject}", photo)
        assert reply.status_code == 201, reply.text
        return reply.json()["image_id"]

    def result(self, path, file=None, **others):
        reply = self.upload(path, file, **others)
        assert reply.status_code == 200, reply.text
        return reply.json()["result"]

    def subjects(self):
        return self.get("recognition/subjects").json()["subjects"]


def fault_of(reply):
    assert reply.json().keys() == {"message", "code"}, reply.text
    return reply.status_code, reply.json()["code"]
