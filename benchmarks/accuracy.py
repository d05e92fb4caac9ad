"""Trains and scores the runs in accuracy.toml, on one core.

python benchmarks/accuracy.py records.geo
python benchmarks/accuracy.py decoders --keep models
"""

import argparse
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import Any

import torch

import astgen
from astgen.model.neural import NeuralModel
from astgen.search.rescorers.ensemble import EnsembleRescorer
from astgen.training.destination import CHECKPOINT_PATH

METRICS = ("exact", "within_beam", "unseen_exact", "denotation", "precision", "recall", "f1", "ill_formed")


@dataclass(frozen=True)
class Run:
    """One entry of accuracy.toml."""

    name: str
    dataset: str
    minutes: float | None = None
    seeds: int = 1
    settings: dict[str, Any] = field(default_factory=dict)
    beams: tuple[int, ...] = (5,)
    precision: str = "float32"  # for decoding
    scored_on: tuple[str, ...] = ()  # the evaluation datasets; by default, the training dataset

    def train_models(self, output_directory: Path) -> Iterator[astgen.Model]:
        for seed in range(self.seeds):
            model_directory = output_directory / f"{self.name}.{seed}"
            if not model_directory.exists() or (model_directory / CHECKPOINT_PATH).exists():  # restart if interrupted
                astgen.train(
                    self.dataset,
                    out=model_directory,
                    minutes=self.minutes,
                    seed=seed,
                    settings=self.settings,
                    overwrite=True,
                )
            yield astgen.load(model_directory, precision=self.precision)

    def print_report(self, output_directory: Path) -> None:
        groups = {self.name: list(self.train_models(output_directory))}
        if self.settings.get("ensemble"):
            groups[f"{self.name}, individual members"] = [*list_members(model) for model in groups[self.name]]
        for name, models in groups.items():
            for beam in self.beams:
                for dataset in self.scored_on or [self.dataset]:
                    model_scores = [get_scores(astgen.evaluate(model, dataset, beam=beam)) for model in models]
                    figures = ", ".join(
                        f"{key} {format_summary([scores[key] for scores in model_scores])}" for key in model_scores[0]
                    )
                    print(f"{name} ({dataset}, beam {beam}): {figures}", flush=True)


def get_scores(report: astgen.Report) -> dict[str, float]:
    scores = {name: getattr(report, name) for name in METRICS if getattr(report, name) is not None}
    paper_scores = {f"papers' {name}": score for name, score in report.papers.items()}
    return {**scores, "excluded": len(report.excluded), **paper_scores}


def format_summary(values: list[float]) -> str:
    return f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def read_runs() -> list[Run]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [Run(f"{table}.{name}", **run) for table, rows in tables.items() for name, run in rows.items()]


def list_members(model: NeuralModel) -> list[NeuralModel]:
    """Each network of an ensemble as a model."""
    rescorers = [rescorer for rescorer in model.rescorers if not isinstance(rescorer, EnsembleRescorer)]
    return [replace(model, network=network, rescorers=rescorers) for network in model.networks]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", help="a table, or TABLE.RUN")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save models in DIR, and reuse those already in it")
    options = parser.parse_args()
    selected_runs = [run for run in read_runs() if f"{run.name}.".startswith(f"{options.name}.")]
    if not selected_runs:
        sys.exit(f"no run is named {options.name}; choose from: {', '.join(run.name for run in read_runs())}")
    torch.set_num_threads(1)
    with TemporaryDirectory() as temporary_directory:
        for run in selected_runs:
            run.print_report(options.keep or Path(temporary_directory))
