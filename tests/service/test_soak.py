import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from tests.support.photos import encoded, opened
from tests.support.server import Server

REQUESTS, ROUNDS = 50_000, 10
MIX = {"identify": 8, "detect": 4, "list": 4, "enroll": 2, "verify": 1, "compare": 1}


def resident_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def varied_photos(portraits, rng):
    """Hundreds of sizes, most of them small, and a few broken files."""
    photos = [b"not a photo", b""]
    for _ in range(400):
        width = int(120 * 25 ** rng.random() ** 4)
        canvas = Image.new("RGB", (width, int(width * rng.uniform(0.6, 1.4))), "grey")
        side = min(canvas.size) * rng.uniform(0.5, 0.9)
        face = opened(rng.choice(rng.choice(portraits))).resize((int(side * 0.82), int(side)))
        canvas.paste(face, ((width - face.width) // 2, (canvas.height - face.height) // 2))
        photos.append(encoded(canvas, "PNG" if width < 300 and rng.random() < 0.3 else "JPEG"))
    return [*photos, photos[-1][:500]]


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads memory from /proc")
def test_memory_stays_flat_under_mixed_requests(tmp_path, weights_dir, portraits):
    photos = varied_photos(portraits, random.Random(1))

    def visit(number):
        """Makes the request, or two, and gives their statuses."""
        rng = random.Random(number)
        photo, people = rng.choice(photos), "/v1/galleries/default/people"
        match rng.choices(list(MIX), MIX.values())[0]:
            case "list":
                return [server.http.get(people).status_code]
            case "enroll":
                reply = server.send("enroll", photo, person=f"visitor {number}")
                if not reply.is_success:
                    return [reply.status_code]
                return [
                    201,
                    server.http.delete(f"{people}/{reply.json()['person_id']}").status_code,
                ]
            case "verify":
                return [server.send("verify", photo, person=0).status_code]
            case "compare":
                return [server.send("compare", photo, other=rng.choice(photos)).status_code]
            case call:
                return [server.send(call, photo).status_code]

    with (
        Server(tmp_path / "data", "--weights-dir", weights_dir) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        for number, theirs in enumerate(portraits):
            server.ask("enroll", theirs[0], person=number)
        statuses, memory = [], []
        for start in range(0, REQUESTS, REQUESTS // ROUNDS):
            for made in pool.map(visit, range(start, start + REQUESTS // ROUNDS)):
                statuses += made
            memory.append(round(resident_megabytes(server.process)))
    print(f"{len(statuses)} requests; resident megabytes after each tenth: {memory}")
    assert max(statuses) < 500
    assert sum(status < 300 for status in statuses) > 0.9 * len(statuses)
    assert max(memory[-3:]) <= 1.05 * max(memory[1:4])
