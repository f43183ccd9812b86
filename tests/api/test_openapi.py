import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server, body_of, clean_environment

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


def test_every_route_has_a_summary_and_example_errors(server):
    document = body_of(server.http.get("/openapi.json"))
    assert "no liveness check" in document["info"]["description"]
    assert next(iter(document["components"]["securitySchemes"])) == "key"
    for path, methods in document["paths"].items():
        for operation in methods.values():
            assert operation["summary"], path
            if path.startswith("/v1/"):
                problem = operation["responses"]["401"]["content"]["application/problem+json"]
                assert problem["examples"]["invalid_key"]["value"]["status"] == 401
                assert "Least role" in operation["description"]


@pytest.mark.parametrize(
    "examples",
    [pytest.param(3, marks=pytest.mark.thorough), pytest.param(100, marks=pytest.mark.slow)],
)
def test_schemathesis_finds_no_failure_and_no_undocumented_reply(
    tmp_path, weights_dir, portraits, examples
):
    # A configured key, since the run would revoke a stored one.
    key = {"FACEODDS_API_KEY": "configured-for-the-test"}
    with Server(tmp_path / "data", "--weights-dir", weights_dir, env=key) as server:
        for number, photos in enumerate(portraits[:5]):
            server.ask("enroll", photos[0], person=number)
        phases = "examples,fuzzing" if examples < 10 else "examples,coverage,fuzzing,stateful"
        run = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                "run",
                f"{server.url}/openapi.json",
                f"--header=Authorization: Bearer {server.key}",
                f"--header=x-api-key: {server.key}",
                f"--checks={CHECKS}",
                f"--phases={phases}",
                f"--max-examples={examples}",
                "--suppress-health-check=all",
                "--seed=1",
            ],
            cwd=tmp_path,
            env=clean_environment(NO_PROXY="127.0.0.1"),
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]
