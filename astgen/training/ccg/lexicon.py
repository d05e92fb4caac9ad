"""The entries of a CCG before training."""

from collections import Counter
from collections.abc import Iterator, Sequence

from astgen.ccg import Lexicon
from astgen.ccg.categories import NP
from astgen.ccg.entries import Words, create_entry
from astgen.ccg.forms import convert_to_form
from astgen.ccg.lexicon import split_words
from astgen.ccg.settings import CcgSettings
from astgen.data.dataset_spec import DatasetSpec
from astgen.data.examples import BadRows, Example
from astgen.languages.logic import PlainLambda, TypedLambda
from astgen.model.ccg import read_request_words
from astgen.semantics.normal import normalize_term
from astgen.training.job import Job

_MIN_SUFFIX_COUNT = 10  # how many names must end in a word for it to be optional
_ONTOLOGY_NAME_WEIGHT = -1.0  # of a name that only the ontology gives


def build_seed_lexicon(
    job: Job, language: PlainLambda, settings: CcgSettings, dataset_spec: DatasetSpec | None, bad_rows: BadRows
) -> Lexicon:
    """The seed lexicons, and a noun phrase for each phrase with a value. Their words are read as a request's are."""
    paths = [
        dataset_spec.fetch_file(name) if dataset_spec and name in dataset_spec.files else name
        for name in settings.lexicons
    ]
    seeds = [
        create_entry(read_request_words(" ".join(entry.words), settings), entry.category, entry.form, entry.weight)
        for entry in Lexicon.read(*paths)
    ]
    names = bad_rows.convert_rows(
        (Example(phrase, value, f"the lexicon, at '{phrase}'") for phrase, value in job.lexicon),
        lambda row: create_entry(
            read_request_words(row.text, settings), NP, convert_to_form(language, language.parse(row.code))
        ),
    )
    lexicon = Lexicon([*seeds, *names], isinstance(language, TypedLambda))
    for words, label in _spell_constants(language.signature.constants):
        if not lexicon.lookup(words):
            lexicon.add(create_entry(words, NP, normalize_term(label), _ONTOLOGY_NAME_WEIGHT))
    return lexicon


def _spell_constants(constants: Sequence[str]) -> Iterator[tuple[Words, str]]:
    """An ontology's names as words: `red_river:r` is "red river", and "red" too, since many names end in "river"."""
    spellings = [(split_words(label.rpartition(":")[0].replace("_", " ")), label) for label in constants]
    endings = Counter(words[-1] for words, _ in spellings if len(words) > 1)
    yield from ((words, label) for words, label in spellings if words)
    yield from (
        (words[:-1], label) for words, label in spellings if words[:-1] and endings[words[-1]] >= _MIN_SUFFIX_COUNT
    )
