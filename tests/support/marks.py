"""Serial numbers inside labels, metadata, crops and features, and the search for them in bytes."""

import re
import subprocess
from pathlib import Path

import numpy as np

MARKED = rb"mark[0-9]{8}"
# In features a mark is spread over six numbers, which keeps them ordinary ones: near a half.
_HALF = b"\x00\x3f"
_SPREAD = _HALF.join([b"ma", b"rk", *[rb"[0-9]{2}"] * 4]).replace(b"\x3f", rb"\?")


def mark(serial):
    return b"mark%08d" % serial


def marked_features(features, its_mark):
    spread = b"".join(its_mark[at : at + 2] + _HALF for at in range(0, len(its_mark), 2))
    return np.concatenate([np.frombuffer(spread, "<f4"), features[len(spread) // 4 :]])


def marks_in(content):
    spread = (found.replace(_HALF, b"") for found in re.findall(_SPREAD, content))
    return {*re.findall(MARKED, content), *spread}


def marks_of(galleries):
    """Those of everything that a `Churn` has left in place."""
    parts = []
    for everyone in galleries.values():
        for kept in everyone.values():
            parts.append(f"{kept.label} {kept.metadata}".encode())
            parts += (blob or b"" for face in kept.faces.values() for blob in face)
    return marks_in(b" ".join(parts))


def marks_in_files(folder):
    return marks_in(read_without_unlocking(*filter(Path.is_file, folder.rglob("*"))))


def read_without_unlocking(*paths):
    """In another process: closing a file in this one would drop SQLite's locks on it."""
    return subprocess.run(["cat", *paths], capture_output=True, check=True).stdout
