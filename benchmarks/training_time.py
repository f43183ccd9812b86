"""Time and memory to train on features at hand: python -m benchmarks.training_time PHOTOS WIDTH

The features are made up, two photos to a person, and laid out as `faceodds train` holds them.
"""

import argparse
import resource
import time

import numpy as np

from faceodds.modelling.training_set import storage_type
from faceodds_model.training.fit import Source
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import PRESETS, Settings
from faceodds_model.training.train import train_model

HIDDEN_WIDTH = 500


def made_up(photos, width):
    """A plain and a mirrored row for each photo."""
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((HIDDEN_WIDTH, width), np.float32) / HIDDEN_WIDTH**0.5
    rows = np.arange(2 * photos)
    hidden = sum(
        spread * rng.standard_normal((len(rows), HIDDEN_WIDTH), np.float32)[rows // shared]
        for spread, shared in ((1, 4), (2, 2), (0.5, 1))
    )
    vectors = np.empty((len(rows), width), storage_type(width))
    for block in np.array_split(rows, 20):
        vectors[block] = hidden[block] @ mixing
    return Samples(vectors, rows // 4, rows // 2, np.zeros_like(rows), rows % 2 == 1, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=int)
    parser.add_argument("width", type=int, help="128 for sface, 30000 for pixels")
    parser.add_argument("--preset", choices=PRESETS, default="default")
    options = parser.parse_args()
    samples = made_up(options.photos, options.width)
    start = time.process_time()
    train_model("timed", samples, Source(), Settings(options.preset))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{time.process_time() - start:.0f} s of processor time, {peak:.1f} GB at most")


if __name__ == "__main__":
    main()
