"""The inputs of a training run: its data and its options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from astgen.data.dataset_spec import DatasetSpec, dataset
from astgen.data.examples import BadRows, Example, ParsedExample
from astgen.encoding.components import Component
from astgen.languages import Language, language
from astgen.languages.symbols import LexiconEntry
from astgen.model.base import Model
from astgen.resources import read_text


@dataclass(frozen=True)
class Job:
    language: Language
    train: list[ParsedExample]
    dev: list[ParsedExample] = field(default_factory=list)
    components: Sequence[Component] = ()
    lexicon: Sequence[tuple[str, str]] = ()  # phrases and their values
    lexicon_entries: Sequence[LexiconEntry] = ()  # the lexicon with the fields of its values, for a guided network
    settings: Mapping[str, Any] | None = None  # from the dataset spec; None for a user's own pairs
    out_of_scope: Sequence[Example] = ()  # requests to decline; their code is empty

    def fit_to_trees(self, ontology: Sequence[str | Path]) -> Job:
        trees = (row.tree for row in self.train)
        return replace(self, language=self.language.fit_to_trees(trees, list(map(read_text, ontology))))

    def add_datasets(self, names: Sequence[str], bad_rows: BadRows) -> Job:
        examples = [example for name in names for example in dataset(name).examples("train")]
        return replace(self, train=[*self.train, *bad_rows.parse_examples(examples, self.language)])


@dataclass(frozen=True)
class Run:
    """The options of one call of `astgen.train`."""

    output_directory: Path
    overrides: dict[str, Any]  # the settings that the caller chose
    base: Model | None
    minutes: float | None
    steps: int | None
    seed: int
    started: float  # on the monotonic clock
    is_resuming: bool
    is_leader: bool  # false for every rank of a torchrun job but the first
    skip_bad_rows: bool
    device: str | None
    quiet: bool


def build_dataset_job(dataset_spec: DatasetSpec, bad_rows: BadRows, target_language: Language | None = None) -> Job:
    target_language = target_language or language(dataset_spec.language)
    job = Job(
        target_language,
        bad_rows.parse_examples(dataset_spec.examples("train"), target_language),
        bad_rows.parse_examples(dataset_spec.examples("dev") if "dev" in dataset_spec.splits else [], target_language),
        [Component(**component) for component in dataset_spec.components],
        dataset_spec.read_phrases(),
        settings=dataset_spec.recipe,
    )
    return job.fit_to_trees(list(map(dataset_spec.fetch_file, dataset_spec.ontology)))


def build_user_job(target_language: Language, train: list[Example], dev: list[Example], bad_rows: BadRows) -> Job:
    structured_requests = (example.text for example in train if isinstance(example.text, Mapping))
    names = dict.fromkeys(str(name).strip().lower() for text in structured_requests for name in text)
    return Job(
        target_language,
        bad_rows.parse_examples(train, target_language),
        bad_rows.parse_examples(dev, target_language),
        list(map(Component, names)),
    )
