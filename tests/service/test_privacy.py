import json

from tests.support.server import Server

# Every Python process that starts with this on its path notes where it reaches, children too.
WATCHER = """
import json, os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        with open(os.environ["REACHED"], "a") as file:
            print(json.dumps([event, repr(arguments)]), file=file)
        raise PermissionError("No connection is allowed in this test.")
    if event == "socket.bind":
        with open(os.environ["REACHED"], "a") as file:
            print(json.dumps([event, arguments[1][0]]), file=file)

sys.addaudithook(watch)
"""


def test_start_up_enroll_and_identify_open_no_connection(tmp_path, weights_dir, portraits):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    home, reached = tmp_path / "home", tmp_path / "reached"
    home.mkdir()
    env = {"PYTHONPATH": tmp_path, "REACHED": reached, "HOME": home}
    # Libraries keep quiet in CI or when told that they are offline, which would hide a leak.
    unset = dict.fromkeys(("CI", "GITHUB_ACTIONS", "TF_BUILD", "JENKINS_URL", "HF_HUB_OFFLINE"))
    with Server(tmp_path / "data", "--weights-dir", weights_dir, env=env | unset) as server:
        server.ask("enroll", portraits[0][0], person="a")
        assert server.ask("identify", portraits[0][1])["faces"][0]["match"]["person"] == "a"
    # The service's own port shows that the watcher was at work.
    assert [json.loads(line) for line in reached.read_text().splitlines()] == [
        ["socket.bind", "127.0.0.1"]
    ]
    assert list(home.iterdir()) == []
