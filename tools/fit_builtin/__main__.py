"""python -m tools.fit_builtin LFW_FOLDER OUTPUT_FOLDER"""

from pathlib import Path

import typer

from tools.fit_builtin.fit import fit_builtin


def main(photos: Path, output: Path, weights_dir: Path | None = None, seed: int = 0) -> None:
    """Fit builtin's arrays on a folder of <person>/<photo>."""
    fit_builtin(photos, output, weights_dir, seed)


if __name__ == "__main__":
    typer.run(main)
