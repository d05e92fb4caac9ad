"""Trains on 400 pairs of each language in examples/, with the default settings, and scores unseen names and numbers.

python benchmarks/own_languages.py [NAME ...] [--minutes M] [--seed N]
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import astgen

EXAMPLES_DIRECTORY = Path(__file__).parent.parent / "examples"


def measure_accuracy(name: str, minutes: float, seed: int) -> float:
    """Trains on the example language `name`, and returns the percentage of exact matches."""
    [grammar] = (EXAMPLES_DIRECTORY / name).glob(f"{name}.*")
    with TemporaryDirectory() as directory:
        subprocess.run([sys.executable, EXAMPLES_DIRECTORY / name / "make_pairs.py"], cwd=directory, check=True)
        pairs_path, model_directory = Path(directory, "pairs.csv"), Path(directory, "model")
        model = astgen.train(
            data=pairs_path, grammar=grammar, out=model_directory, minutes=minutes, seed=seed, quiet=True
        )
    return astgen.evaluate(model, data=EXAMPLES_DIRECTORY / name / "test.jsonl").exact


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["robot", "search", "calendar"])
    parser.add_argument("--minutes", type=float, default=0.5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for example in options.names:
        print(f"{example}: {measure_accuracy(example, options.minutes, options.seed):.0f}% exact", flush=True)
