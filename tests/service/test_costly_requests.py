"""One service under a memory cap takes every costly request, and answers others meanwhile."""

import resource
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.support import costly
from tests.support.costly import MB
from tests.support.server import Server, body_of

CAP = 1500 * MB
EXPECTED = [
    {"bad_label"},
    {"busy", "request_timeout"},
    {"damaged_image"},
    {"damaged_image"},
    {"unknown_gallery", "unknown_measure", "unknown_person", "role_too_low"},
    {"reply_too_large"},
    {"invalid_field"},
    {"request_too_large"},
    {"request_too_large"},
    {"request_too_large"},
    {"image_too_large"},
    set(),
    {"headers_too_large"},
    {"ok"},
    {"ok"},
]


def cap_memory(server):
    """From now on the kernel refuses it any allocation that could take it past the cap.

    No rlimit is on resident memory. This one also counts what libraries and threads have reserved
    and never touched, which is 700 MB or so, so it is set from what is in use now.
    """
    limit = costly.memory(server, "VmData") + CAP - costly.memory(server, "VmRSS")
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (limit, limit))


@pytest.mark.slow
def test_a_capped_service_takes_them_all_and_still_answers(tmp_path, weights_dir, portraits):
    ada = portraits[0]
    with Server(tmp_path / "data", "--weights-dir", weights_dir) as server:
        server.ask("enroll", ada[0], person="Ada")
        cap_memory(server)
        requests = costly.in_turn(server, server.new_key("identify")["key"], ada[0])
        for (name, send), expected in zip(requests.items(), EXPECTED, strict=True):
            before = costly.reset_peak(server)
            with ThreadPoolExecutor(1) as pool:
                sent, is_over = pool.submit(send), False
                while not is_over:
                    assert server.ask("identify", ada[1])["faces"][0]["match"]["person"] == "Ada"
                    assert body_of(server.http.get("/health/live"))
                    is_over = wait([sent], 0.2).done
            assert sent.result() == expected, name
            costly.wait_until(lambda: costly.in_progress(server) == 0)
            print(f"{name}: {before // MB} MB, then at most {costly.memory(server) // MB} MB")
            allowed = CAP if expected == {"ok"} else before + 300 * MB
            assert costly.memory(server) < min(allowed, CAP), name
        assert body_of(server.http.get("/health"))
