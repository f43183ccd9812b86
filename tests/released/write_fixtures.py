"""Has the release aa0d733 write `aa0d733/`: its stores, archives and models, and its answers.

Users hold such files, so a test that fails on them calls for a migration, not for new fixtures.
This script imports that release, not today's code. With its dependencies installed, and
PostgreSQL and pgvector on PATH:

    git worktree add ../aa0d733 aa0d733
    old=$(realpath ../aa0d733)
    PYTHONPATH=$old/app:$old/model:$old python tests/released/write_fixtures.py

Every picture is drawn and every embedding is made up: no real person's face is in any of it.
"""

import hashlib
import io
import json
import lzma
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from faceodds.offline import card
from faceodds.offline.train import source_of
from PIL import Image, ImageDraw

import faceodds
from faceodds.faces.encoders import load_pipeline
from faceodds.modelling.model_folder import write_model
from faceodds_model.model import Model
from faceodds_model.training.fit import Source
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import train_model
from tests.support import assets, postgres
from tests.support.networks import write_network
from tests.support.photos import as_base64
from tests.support.server import Server, bearer, body_of, run_faceodds

OUTPUT = Path(__file__).resolve().parent / "aa0d733"
EYES = [[60, 80], [100, 80]]
LENGTH = 11  # of a typical embedding from sface or builtin
CUE_MEANS = [0, -0.3, -0.5, 0.17, 0.03, 0.02, 0.92]
CUE_SPREADS = [0.7, 0.45, 0.5, 0.13, 0.05, 0.01, 0.01]
SMALL = Settings(components=16, discriminants=12, directions=24, terms=6)


def drawn_face(seed):
    rng = np.random.default_rng(seed)
    ground, hair, skin, eyes, lips = map(tuple, rng.integers(30, 256, (5, 3)).tolist())
    jaw, eye, nose, mouth = rng.integers([36, 5, 4, 8], [52, 12, 12, 24]).tolist()
    picture = Image.new("RGB", (160, 180), ground)
    pen = ImageDraw.Draw(picture)
    pen.ellipse((25, 15, 135, 120), hair)
    pen.ellipse((80 - jaw, 40, 80 + jaw, 155), skin)
    for x, y in EYES:
        pen.ellipse((x - eye, y - 5, x + eye, y + 5), "white", "black")
        pen.ellipse((x - 4, y - 4, x + 4, y + 4), eyes, "black")
    pen.polygon([(80, 85), (80 - nose, 107), (80 + nose, 107)], outline="black")
    pen.ellipse((80 - mouth, 120, 80 + mouth, 130), lips, "black")
    file = io.BytesIO()
    picture.save(file, "PNG")
    return {"image": as_base64(file.getvalue()), "eyes": EYES}


def made_up_features(rng, people, dimension, spread=0.4):
    """A row for each entry of `people`, who are numbered from 0."""
    centres = rng.normal(size=(max(people) + 1, dimension))
    rows = centres[people] + rng.normal(0, spread, (len(people), dimension))
    return (rows * LENGTH / np.sqrt(dimension * (1 + spread**2))).round(3)


def made_up_cues(rng, count):
    return rng.normal(CUE_MEANS, CUE_SPREADS, (count, len(CUE_MEANS))).round(3)


def keep(name, content):
    (OUTPUT / f"{name}.xz").write_bytes(lzma.compress(content))


def keep_answers(name, answers):
    keep(f"{name}.json", json.dumps(answers, ensure_ascii=False, indent=1).encode())


def command(*arguments):
    done = run_faceodds(*arguments)
    assert done.returncode == 0, done.stderr


def call(server, method, path, as_key=None, **fields):
    headers = as_key and bearer(as_key)
    reply = server.http.request(method, path, json=fields or None, headers=headers)
    return None if reply.status_code == 204 else body_of(reply)


def fill(server):
    """Every kind of thing that a store holds. Gives the keys' secrets, and what to ask again."""
    encoder = call(server, "GET", "/v1/model")["encoder"]
    rows = made_up_features(np.random.default_rng(0), np.arange(40).repeat(4), 128)
    rows = rows.reshape(40, 4, -1)
    enrolled, probes = [], []

    def embedding(who, nth=0):
        return {"embedding": rows[who, nth].tolist(), "encoder": encoder}

    def enroll(gallery, person, face, lasting=True, **fields):
        sent = {"gallery": gallery, "person": person, **face}
        reply = call(server, "POST", "/v1/enroll", check_quality=False, force=True, **sent | fields)
        if lasting:
            enrolled.append({"sent": sent, "face_id": reply["face_id"]})
        return f"/v1/galleries/{gallery}/people/{reply['person_id']}", reply

    for name, settings in {
        "staff": {"max_false_match_rate": 0.0005, "audit_decisions": True},
        "no-crops": {"keep_crops": False},
        "old-name": {},
        "roll": {},
        "gone": {},
        "empty": {},
    }.items():
        call(server, "POST", "/v1/galleries", name=name, **settings)

    keys = {}
    for name, fields in {
        "Tür 1": {"role": "identify", "galleries": ["staff", "roll"], "rate_limit": 600},
        "compreface": {"role": "enroll", "galleries": ["old-name"], "key": "0" * 31 + "1"},
        "orphan": {"role": "enroll", "galleries": ["gone"]},
        "revoked": {"role": "admin"},
    }.items():
        keys[name] = call(server, "POST", "/v1/keys", name=name, **fields)
    call(server, "DELETE", f"/v1/keys/{keys['revoked']['key_id']}")
    call(server, "PATCH", "/v1/galleries/old-name", name="home")

    metadata = {"desk": 12, "rôle": "導師", "tags": ["a", None, True, 1.5], "deep": {"n": 2**53}}
    for who, label in enumerate(["Zoë Ångström", "李雷", "ليلى", 'O\'Neil; "x" 100% \\ 🙂']):
        for nth in range(1 + who % 2):
            enroll("staff", label, embedding(who, nth), metadata=metadata if who < 2 else None)
        probes.append({"gallery": "staff", **embedding(who, 3)})
    enroll("staff", "Drawn", drawn_face(1), metadata={"drawn": True})
    enroll("staff", "Drawn", drawn_face(2))
    suspended, _ = enroll("staff", "Suspended", embedding(4), lasting=False)
    call(server, "PATCH", suspended, suspended=True)
    renamed, _ = enroll("staff", "Misspelt", embedding(5), lasting=False, metadata={"old": 1})
    call(server, "PATCH", renamed, person="Renamed", metadata={"new": 2})
    _, merged = enroll("staff", "Merged", embedding(5, 1), lasting=False, metadata={"more": 3})
    call(server, "POST", f"{renamed}/merge", person_id=merged["person_id"])
    probes += [{"gallery": "staff", **embedding(who, 3)} for who in (4, 5, 39)]
    enroll("default", "Zoë Ångström", embedding(6))
    enroll("no-crops", "Drawn", drawn_face(3))
    probes.append({"gallery": "default", **embedding(6, 3)})

    subjects = "/api/v1/recognition"
    as_compreface = {"x-api-key": keys["compreface"]["key"]}
    for path, fields in {
        "subjects": {"subject": "No examples"},
        "faces?subject=Émile&detect_faces=false": {"file": drawn_face(4)["image"]},
    }.items():
        body_of(server.http.post(f"{subjects}/{path}", json=fields, headers=as_compreface))
    enroll("home", "Émile", drawn_face(5))

    for who in range(10, 30):
        enroll("roll", f"Member {who}", embedding(who))
    enroll("roll", "Member 10 again", embedding(10, 1))
    enroll("roll", "Member 11", embedding(11, 1))
    enroll("roll", "Member 11", embedding(12, 1))  # misfiled
    probes.append({"gallery": "roll", **embedding(20, 3)})
    check = (
        f"/v1/galleries/roll/checks/{call(server, 'POST', '/v1/galleries/roll/checks')['check_id']}"
    )
    while call(server, "GET", check)["state"] in ("queued", "running"):
        time.sleep(0.1)
    assert call(server, "GET", f"{check}/duplicates")["items"]
    assert call(server, "GET", f"{check}/misfits")["items"]

    # Last, so that the erased slots are still free.
    erased, _ = enroll("staff", "Erased", drawn_face(6), lasting=False, metadata={"erased": 1})
    enroll("staff", "Erased", embedding(7), lasting=False)
    faceless, face = enroll("staff", "No faces", embedding(8), lasting=False)
    enroll("gone", "Gone", embedding(9), lasting=False)
    for path in (erased, f"{faceless}/faces/{face['face_id']}", "/v1/galleries/gone"):
        call(server, "DELETE", path)
    probes += [{"gallery": "staff", **embedding(who)} for who in (7, 8)]

    for entry in enrolled:
        if "image" in (sent := entry["sent"]):
            photo = {"image": sent["image"], "eyes": EYES}
            entry["embedding"] = call(server, "POST", "/v1/embed", **photo)["faces"][0]["embedding"]
        else:
            entry["embedding"] = sent["embedding"]
    return {
        "encoder": encoder,
        "admin_key": server.key,
        "keys": {name: key["key"] for name, key in keys.items()},
        "enrolled": enrolled,
        "searches": [searched(server, probe) for probe in probes],
    }


def searched(server, sent):
    return {"sent": sent, "reply": call(server, "POST", "/v1/identify", **sent)}


def read_everything(server, keys):
    listings, crops, findings = {}, {}, {}

    def items(path, into=listings):
        into[path] = call(server, "GET", path)
        assert into[path]["next_cursor"] is None
        return into[path]["items"]

    items("/v1/keys")
    for gallery in items("/v1/galleries"):
        base = f"/v1/galleries/{gallery['name']}"
        for person in items(f"{base}/people"):
            faces = f"{base}/people/{person['person_id']}/faces"
            for face in items(faces):
                if face["has_crop"]:
                    path = f"{faces}/{face['face_id']}/crop"
                    crops[path] = hashlib.sha256(server.http.get(path).content).hexdigest()
        for check in items(f"{base}/checks", findings):
            for kind in ("duplicates", "misfits"):
                items(f"{base}/checks/{check['check_id']}/{kind}", findings)
    return {
        "listings": listings,
        "crops": crops,
        "findings": findings,
        "audit": items("/v1/audit?limit=1000", {}),
        "galleries_of_keys": {
            name: call(server, "GET", "/v1/galleries", key)
            for name, key in keys.items()
            if name != "revoked"
        },
        "compreface": {
            path: body_of(server.http.get(path, headers={"x-api-key": keys["compreface"]}))
            for path in ("/api/v1/recognition/subjects", "/api/v1/recognition/faces")
        },
    }


def write_sqlite(scratch, weights):
    data = scratch / "sqlite"
    with Server(data, "--weights-dir", weights) as server:
        answers = fill(server)
        command("export", scratch / "export.zip", "--gallery", "staff", "--data-dir", data)
        command("backup", scratch / "backup.zip", "--data-dir", data)
        keep_answers("sqlite", answers | read_everything(server, answers["keys"]))
    assert not (data / "faceodds.sqlite-wal").exists()
    for file in (data / "faceodds.sqlite", scratch / "export.zip", scratch / "backup.zip"):
        keep(file.name, file.read_bytes())


def write_postgres(scratch, weights):
    with postgres.any_server() as host, postgres.new_database(host) as url:
        with Server(scratch / "replica", "--weights-dir", weights, "--database-url", url) as server:
            answers = fill(server)
            command("pgvector", "default", "--database-url", url)
            keep_answers("postgres", answers | read_everything(server, answers["keys"]))
        options = ["--inserts", "--no-owner", "--no-privileges", "--no-comments"]
        dump = subprocess.check_output(["pg_dump", *options, url])
    # Lines that only psql, or only PostgreSQL 17 and later, would understand.
    keep("postgres.sql", re.sub(rb"(?m)^(\\(un)?restrict|SET transaction_timeout) .*\n", b"", dump))


def write_trained_model(scratch, weights, encoder):
    rng, folder = np.random.default_rng(1), scratch / f"own-{encoder}"
    network = write_network(scratch / "network.onnx", dimension=24) if encoder == "onnx" else None
    if encoder == "arrays":
        source, dimension = Source(spaces={"left": slice(0, 10), "right": slice(10, 24)}), 24
    else:
        pipeline = load_pipeline(encoder, weights_dir=weights, network=network)
        source, dimension = source_of(pipeline), pipeline.dimension
    people = np.arange(90).repeat(4)
    cues = made_up_cues(rng, len(people)) if source.cue_names else None
    samples = Samples.one_per_photo(made_up_features(rng, people, dimension, 0.7), people, cues)
    trained = train_model(folder.name, samples, source, SMALL)
    figures = card.held_out_figures(trained)
    text = card.model_card(trained, samples, SMALL, data="Made-up features.", figures=figures)
    folder.mkdir()
    write_model(folder, trained.model, text, network)
    shutil.make_archive(OUTPUT / folder.name, "zip", folder)

    model = Model.load(folder)
    features = made_up_features(rng, np.arange(3).repeat(2), dimension)
    cues = made_up_cues(rng, len(features))
    cues[3:] = np.nan  # bare embeddings
    templates = model.project(features, cues)
    answers = {
        "encoder": model.encoder_fingerprint,
        "licences": model.licences,
        "features": features.tolist(),
        "cues": cues.tolist(),
        "scores": {
            name: measure.score(templates, templates).tolist()
            for name, measure in model.measures.items()
        },
    }
    if encoder != "arrays":
        answers["searches"] = write_backup_with_model(scratch, weights, folder, answers)
    keep_answers(folder.name, answers)


def write_backup_with_model(scratch, weights, folder, answers):
    data, backup = scratch / f"data-{folder.name}", scratch / f"{folder.name}-backup.zip"
    probe, *faces = (
        {"embedding": row, "encoder": answers["encoder"]} for row in answers["features"]
    )
    with Server(data, "--weights-dir", weights, "--model", folder) as server:
        for number, face in enumerate([*faces[::2], drawn_face(1)]):
            call(server, "POST", "/v1/enroll", person=f"P{number}", check_quality=False, **face)
        searches = [searched(server, probe | {"measure": name}) for name in answers["scores"]]
        command("backup", backup, "--data-dir", data)
    keep(backup.name, backup.read_bytes())
    return searches


def main():
    if Path(faceodds.__file__).is_relative_to(OUTPUT.parents[2]):
        raise SystemExit(__doc__)
    OUTPUT.mkdir(exist_ok=True)
    weights = assets.weights_folder()
    with tempfile.TemporaryDirectory() as scratch:
        write_sqlite(Path(scratch), weights)
        write_postgres(Path(scratch), weights)
        for encoder in ("sface", "builtin", "onnx", "arrays"):
            write_trained_model(Path(scratch), weights, encoder)


if __name__ == "__main__":
    main()
