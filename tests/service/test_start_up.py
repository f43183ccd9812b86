"""Which model and key a start takes, and what stops one."""

import os
import pty
import re
import shutil
import ssl
import subprocess
import sys

import httpx
import pytest

from faceodds.process.cores import usable_cores
from tests.support.server import (
    Server,
    bearer,
    body_of,
    clean_environment,
    free_port,
    run_faceodds,
)


@pytest.mark.slow
def test_weights_that_were_given_once_are_remembered(tmp_path, weights_dir, portraits):
    data, no_cache = tmp_path / "data", {"HF_HOME": tmp_path / "empty"}
    stick = shutil.copytree(weights_dir, tmp_path / "stick")
    with Server(data, env=no_cache) as server:
        assert body_of(server.http.get("/health"))["model"] == "builtin"
        first_key = server.key
    with Server(data, "--weights-dir", stick, env=no_cache) as server:
        server.ask("enroll", portraits[0][0], person="a")
    shutil.rmtree(stick)
    with Server(data, env=no_cache) as server:
        assert body_of(server.http.get("/health"))["model"] == "sface"
        assert server.key == first_key
    mixed = run_faceodds("serve", "--data-dir", data, "--port=0", "--model=builtin")
    assert mixed.returncode == 3
    assert "faceodds reencode --model builtin" in mixed.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model=sface"], "--weights-dir"),
        (["--model=nonesuch"], "nonesuch"),
        (["--weights-dir=missing"], "missing"),
        (["--workers=0"], "workers"),
        (["--tls-cert=missing.pem"], "TLS"),
    ],
)
def test_a_start_that_cannot_work_says_why(tmp_path, options, cause):
    env = {"HF_HOME": tmp_path / "empty"}
    run = run_faceodds("serve", "--data-dir=data", "--port=0", *options, env=env, cwd=tmp_path)
    assert run.returncode == 3
    assert cause in run.stderr
    assert "Traceback" not in run.stderr


def test_a_taken_port_is_reported(tmp_path, server):
    run = run_faceodds("serve", "--data-dir", tmp_path, "--port", server.port)
    assert run.returncode == 3
    assert f"Cannot listen on 127.0.0.1:{server.port}" in run.stderr


def test_a_configured_key_is_the_only_one_and_links_keep_a_proxys_prefix(tmp_path):
    env = {"FACEODDS_API_KEY": "chosen-by-the-owner", "FACEODDS_ROOT_PATH": "/faces"}
    with Server(tmp_path / "data", "--model=builtin", env=env) as server:
        assert body_of(server.http.get("/v1/keys"))["items"] == []
        assert not (server.data_dir / "api-key").exists()
        links = re.findall(r"""["'](/[\w./-]+\.\w+)["']""", server.http.get("/docs").text)
        assert len(links) >= 3
        for link in links:
            assert link.startswith("/faces/")
            assert server.http.get(link.removeprefix("/faces")).status_code == 200
        assert body_of(server.http.get("/openapi.json"))["servers"] == [{"url": "/faces"}]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_terminal_gets_lines_to_paste_and_tls_is_served(tmp_path):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "cert.pem"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
    subprocess.run(make, cwd=tmp_path, check=True, capture_output=True)
    options = ["--data-dir=data", "--model=builtin", "--tls-cert=cert.pem", "--tls-key=key.pem"]
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "faceodds", "serve", f"--port={free_port()}", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=clean_environment(), stdout=theirs) as process:
        os.close(theirs)
        try:
            with os.fdopen(ours) as terminal:
                shown = "".join(terminal.readline() for _ in range(4))
                key, url = re.search(r'curl -H "Authorization: Bearer (\S+)" (\S+)', shown).groups()
                trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
                reply = httpx.get(
                    url, headers=bearer(key), verify=trust, trust_env=False, timeout=60
                )
        finally:
            process.terminate()
    assert url.startswith("https://")
    assert f"/#key={key}" in shown
    assert body_of(reply)["name"] == "builtin"


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_a_containers_cpu_quota_bounds_the_threads(tmp_path, files, quota):
    unbounded = usable_cores(tmp_path)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == (quota or unbounded)
