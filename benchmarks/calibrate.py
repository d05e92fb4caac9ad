"""Fits the confidence estimator and the threshold of a trained model again, and leaves its weights alone.

    python benchmarks/calibrate.py DIRECTORY DATASET

DATASET is the one that the model in DIRECTORY was trained on. Training runs the same code, with one validation set.
For `python`, this script adds CoNaLa's dev split and everyday/dev.toml, which are less like its training pairs.
"""

import argparse
import json
import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path
from random import Random

import astgen
from astgen.collector import pause_garbage_collection
from astgen.data.examples import BadRows, Example, ParsedExample
from astgen.model.neural import NeuralModel
from astgen.serialization.directory import read_description
from astgen.serialization.files import DESCRIPTION_FILE
from astgen.serialization.transaction import write_atomically
from astgen.training.confidence import build_estimator, calibrate_model, validate_model

MAX_GENERATED_PAIRS = 25_000
MAX_DEV_PAIRS = 1_000


def read_training_examples(dataset_name: str) -> list[Example]:
    spec = astgen.dataset(dataset_name)
    if "pairs" in spec.splits["train"]:
        spec = replace(spec, splits={"train": {**spec.splits["train"], "pairs": MAX_GENERATED_PAIRS}})
    return spec.examples("train")


def read_dev_sets(dataset_name: str) -> dict[str, list[Example]]:
    spec = astgen.dataset(dataset_name)
    dev_sets = {dataset_name: spec.examples("dev")} if "dev" in spec.splits else {}
    if dataset_name == "python":
        everyday = tomllib.loads((Path(__file__).parent / "everyday" / "dev.toml").read_text(encoding="utf-8"))
        dev_sets["conala"] = astgen.dataset("conala").examples("dev")
        dev_sets["everyday"] = [Example(entry["text"], entry["reference"]) for entry in everyday["request"]]
    return {name: Random(0).sample(dev, min(len(dev), MAX_DEV_PAIRS)) for name, dev in dev_sets.items()}


def parse_examples(model: astgen.Model, examples: list[Example]) -> list[ParsedExample]:
    """The pairs that `model` can read."""
    bad_rows = BadRows()
    return bad_rows.filter_rows(bad_rows.parse_examples(examples, model.language), lambda row: model.check(row.text))


def replace_description(model: NeuralModel, directory: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        model.save(temporary_directory)
        description = json.loads(Path(temporary_directory, DESCRIPTION_FILE).read_bytes())
    description["files"] = read_description(directory).files
    write_atomically(directory / DESCRIPTION_FILE, json.dumps(description).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("dataset")
    arguments = parser.parse_args()
    model = astgen.load(arguments.directory)
    if not isinstance(model, NeuralModel):
        parser.error(f"directory={str(arguments.directory)!r} must hold a neural model, not {model!r}")
    with pause_garbage_collection():
        rows = parse_examples(model, read_training_examples(arguments.dataset))
        dev_sets = {name: parse_examples(model, dev) for name, dev in read_dev_sets(arguments.dataset).items()}
        model.estimator = build_estimator(model.vocabulary.tokenizer, rows, list(dev_sets.values()))
    calibrate_model(model, [validate_model(model, dev).observations for dev in dev_sets.values()], rows)
    replace_description(model, arguments.directory)
    print(f"min_confidence {model.min_confidence:g}, {model.calibration}, {model.estimator.weights}")


if __name__ == "__main__":
    main()
