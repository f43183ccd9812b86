"""What two popular generators make of the OpenAPI document."""

import subprocess
import sys

import pytest

from tests.support import assets
from tests.support.server import clean_environment

pytestmark = pytest.mark.sdk

PYTHON_GENERATOR = "openapi-python-client==0.29.1"
TYPESCRIPT_TOOLS = ("openapi-typescript@7.13.0", "typescript@5.9.3")
PYTHON = """
import base64, importlib, pathlib, pkgutil, sys
import generated
from generated import models
from generated.api.faces import read_crop
from generated.api.matching import enroll_face, identify_faces
from generated.types import File

for module in pkgutil.walk_packages(generated.__path__, "generated."):
    importlib.import_module(module.name)
url, key, gallery, first, second = sys.argv[1:]
client = generated.AuthenticatedClient(url, key)
photo = File(open(first, "rb"), "photo")
form = models.EnrollFaceFilesBody(image=photo, person="Ada", gallery=gallery)
face = enroll_face.sync(client=client, body=form)
image = base64.b64encode(pathlib.Path(second).read_bytes()).decode()
body = models.IdentifyFacesJsonBody(image=image, gallery=gallery)
print(identify_faces.sync(client=client, body=body).faces[0].match.person)
print(read_crop.sync(gallery, face.person_id, face.face_id, client=client).payload.read(2))
print(read_crop.sync(gallery, face.person_id, "none", client=client).code)
"""
TYPESCRIPT = """
import type { paths } from "./api";

type Identify = paths["/v1/identify"]["post"];
export const sent: Identify["requestBody"]["content"]["application/json"] = { image: "..." };
export const who = (reply: Identify["responses"][200]["content"]["application/json"]) =>
  reply.faces.map((face): string => face.match?.person ?? "unknown");
// @ts-expect-error
export const misspelt: typeof sent = { galery: "staff" };
"""


def run(*command, cwd, **variables):
    environment = clean_environment(**variables)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def desk(server, tmp_path):
    (tmp_path / "openapi.json").write_bytes(server.http.get("/openapi.json").content)
    return tmp_path


def test_a_generated_python_client_enrolls_and_identifies(server, gallery, portraits, desk):
    def install(folder):
        run(sys.executable, "-m", "pip", "install", "--target", folder, PYTHON_GENERATOR, cwd=desk)

    tools = {"cwd": desk, "PYTHONPATH": assets._cached(PYTHON_GENERATOR, install)}
    (desk / "config.json").write_text('{"post_hooks": []}')  # They only tidy the code.
    options = ["--path=openapi.json", "--config=config.json", "--meta=none", "--fail-on-warning"]
    generator = [sys.executable, "-m", "openapi_python_client"]
    run(*generator, "generate", *options, "--output-path=generated", **tools)
    arguments = server.url, server.key, gallery, *portraits[0][:2]
    said = run(sys.executable, "-c", PYTHON, *arguments, no_proxy="127.0.0.1", **tools)
    assert said.split() == ["Ada", r"b'\xff\xd8'", "unknown_face"]


def test_generated_typescript_types_compile(desk):
    def install(folder):
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
        run("npm", "install", *options, *TYPESCRIPT_TOOLS, cwd=folder)

    programs = assets._cached("-".join(TYPESCRIPT_TOOLS), install) / "node_modules/.bin"
    (desk / "use.ts").write_text(TYPESCRIPT)
    options = ["--output", "api.ts", "--default-non-nullable", "false"]
    run(programs / "openapi-typescript", "openapi.json", *options, cwd=desk)
    run(programs / "tsc", "--strict", "--noEmit", "--target", "es2022", "use.ts", cwd=desk)
