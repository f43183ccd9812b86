"""Makes every call of the Python SDK, and prints each reply by name. It runs in the SDK's own
environment, in a folder of photos: every_call.py PORT KEY
"""

import json
import sys
from pathlib import Path

from compreface import CompreFace


def every_call(port, key):
    server = CompreFace("http://127.0.0.1", port, {"det_prob_threshold": 0.8})
    recognition = server.init_face_recognition(key)
    faces, subjects = recognition.get_face_collection(), recognition.get_subjects()
    options = {"limit": 0, "face_plugins": "landmarks,calculator,age", "status": True}

    yield "add subject", subjects.add("Countess")
    yield "rename subject", subjects.update("Countess", "Ada Lovelace")
    ada = faces.add("ada-1.jpg", "Ada Lovelace")
    yield "add example", ada
    spare = faces.add(Path("ada-3.jpg").read_bytes(), "Ada Lovelace")
    faces.add("grace-1.jpg", "Grace")
    yield "list subjects", subjects.list()
    yield "list examples", faces.list()
    yield "recognize", recognition.recognize("ada-2.jpg", {**options, "prediction_count": 2})
    yield "recognize stranger", recognition.recognize("stranger.jpg", {})
    yield "recognize nothing", recognition.recognize("wall.jpg", {})
    yield "verify example", faces.verify("ada-2.jpg", ada["image_id"], options)
    yield "detect", server.init_face_detection(key).detect("ada-2.jpg", options)
    yield "verify", server.init_face_verification(key).verify("ada-1.jpg", "ada-2.jpg", options)
    yield "delete example", faces.delete(spare["image_id"])
    yield "delete examples of", faces.delete_all("Ada Lovelace")
    yield "delete subject", subjects.delete("Grace")
    subjects.add("Last")
    yield "delete subjects", subjects.delete_all()


if __name__ == "__main__":
    print(json.dumps(dict(every_call(*sys.argv[1:]))))
