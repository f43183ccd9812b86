"""CompreFace's two published SDKs, each in an environment of its own, against a real service."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import assets
from tests.support.listener import listener
from tests.support.photos import blank, opened
from tests.support.server import clean_environment

SDKS = Path(__file__).with_name("sdks")

pytestmark = pytest.mark.sdk


def installed(pins, install):
    digest = hashlib.sha256((SDKS / pins).read_bytes()).hexdigest()[:12]
    return assets._cached(f"compreface-sdk-{digest}", install)


def install_python_sdk(folder):
    options = ["--quiet", "--no-deps", "--target", folder, "-r", SDKS / "requirements.txt"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options], check=True)


def install_javascript_sdk(folder):
    for name in ("package.json", "package-lock.json"):
        shutil.copy(SDKS / name, folder)
    options = ["--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "ci", *options], cwd=folder, check=True)


@pytest.fixture
def replies_to(tmp_path, portraits, server, dialect_for):
    ada, grace, stranger = portraits[:3]
    named = {"ada-1": ada[0], "ada-2": ada[2], "ada-3": ada[3], "grace-1": grace[0]}
    for name, photo in {**named, "stranger": stranger[0]}.items():
        opened(photo).save(tmp_path / f"{name}.jpg", quality=95)
    (tmp_path / "wall.jpg").write_bytes(blank())

    def run(*command, **environment):
        done = subprocess.run(
            [*command, str(server.port), dialect_for("admin").key],
            cwd=tmp_path,
            env=clean_environment(no_proxy="127.0.0.1", **environment),
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


def check_shared_calls(replies):
    ada = "Ada Lovelace"
    assert replies["add subject"] == {"subject": "Countess"}
    assert replies["rename subject"] == {"updated": True}
    assert replies["list subjects"] == {"subjects": [ada, "Grace"]}
    first, spare, grace = replies["list examples"]["faces"]
    assert (first, first["subject"], grace["subject"]) == (replies["add example"], ada, "Grace")

    (face,) = replies["recognize"]["result"]
    named = [(near["subject"], near["similarity"] > 0.6) for near in face["subjects"]]
    assert named == [(ada, True), ("Grace", False)]
    assert replies["recognize stranger"]["result"][0]["subjects"][0]["similarity"] < 0.4
    assert replies["recognize nothing"]["code"] == 28
    (verified,) = replies["verify example"]["result"]
    (compared,) = replies["verify"]["result"][0]["face_matches"]
    assert verified["subject"] == ada
    assert min(verified["similarity"], compared["similarity"]) > 0.6
    for seen in (face, verified, compared, *replies["detect"]["result"]):
        assert seen["box"] == face["box"]
        assert (len(seen["landmarks"]), len(seen["embedding"])) == (5, 128)
        assert "detector" in seen["execution_time"]

    assert replies["delete example"] == spare
    assert replies["delete examples of"] == replies["delete subjects"] == {"deleted": 1}
    assert replies["delete subject"] == {"subject": "Grace"}


def test_the_python_sdk(replies_to):
    packages = installed("requirements.txt", install_python_sdk)
    # -S keeps this environment's own urllib3 out.
    check_shared_calls(
        replies_to(sys.executable, "-S", SDKS / "every_call.py", PYTHONPATH=packages)
    )


def test_the_javascript_sdk(replies_to, tmp_path):
    packages = installed("package-lock.json", install_javascript_sdk)
    (tmp_path / "node_modules").symlink_to(packages / "node_modules")
    script = shutil.copy(SDKS / "every_call.mjs", tmp_path)
    # The SDK streams a photo from a URL onward, with no declared length.
    photo = (200, (tmp_path / "stranger.jpg").read_bytes(), ("Content-Type", "image/jpeg"))
    with listener(lambda request: photo) as camera:
        replies = replies_to("node", script, STRANGER_URL=f"{camera.url}/latest.jpg")

    check_shared_calls(replies)
    assert replies["verify base64"]["result"][0]["face_matches"][0]["similarity"] > 0.6
    assert replies["delete several"] == replies["list examples"]["faces"][2:]
    assert replies["delete all examples"]["code"] == 26
