"""A learned CCG as a model. Its directory holds the description, and the lexicon as editable text."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from math import exp
from pathlib import Path
from typing import Any

from astgen.ccg import Derivation, Lexicon, Parser
from astgen.ccg.entries import Words
from astgen.ccg.forms import build_meanings, convert_to_form, convert_to_tree
from astgen.ccg.learner import build_parser
from astgen.ccg.parser import validate_words
from astgen.ccg.rules import Combinators
from astgen.ccg.settings import CcgSettings
from astgen.confidence.calibration import Calibration
from astgen.encoding.components import Request, apply_rewrites, read_components
from astgen.encoding.tokens import MAX_CHARACTERS, check_size
from astgen.errors import CodeError, ModelError, RequestError
from astgen.languages import Language
from astgen.languages.logic import PlainLambda, TypedLambda
from astgen.model.base import Model
from astgen.model.candidate import Candidate, Candidates, Refusal
from astgen.model.contexts import ContextArgument
from astgen.semantics.normal import convert_to_term, normalize_term
from astgen.semantics.notation import write_term
from astgen.serialization.description import CcgDescription
from astgen.serialization.directory import translate_read_errors, write_model

_HEADER = """\
// words :- category : meaning  // weight
// Lines may be added, changed and deleted. X/X marks a word that adds nothing.
"""
_DEFAULT_ENTRY_WEIGHT = 3.0  # for a line without a weight; it outscores most learned entries
_SKIP_CONFIDENCE_FACTOR = 0.5  # multiplies the confidence for each skipped word


@dataclass(frozen=True)
class CcgCandidate(Candidate):
    derivation: Derivation = field(kw_only=True, repr=False, compare=False)


def read_request_words(text: Request, settings: CcgSettings) -> Words:
    [plain] = read_components(text, ())
    check_size(len(plain), MAX_CHARACTERS, "characters")
    return validate_words(apply_rewrites(plain.lower(), settings.rewrites))


@dataclass(repr=False, eq=False)
class CcgModel(Model):
    language: PlainLambda
    parser: Parser
    settings: CcgSettings
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def read(cls, directory: Path, description: CcgDescription, language: Language) -> CcgModel:
        if not isinstance(language, PlainLambda):
            raise ModelError(
                f"the model in {directory} is damaged: language={language.name!r} is not a lambda language"
            )
        with translate_read_errors(directory, "settings"):
            settings = CcgSettings.from_mapping(description.settings)
        with translate_read_errors(directory, "missing_words"):
            relations = {
                sort: [(normalize_term(term), weight) for term, weight in terms]
                for sort, terms in description.missing_words.items()
            }
        with translate_read_errors(directory, "calibration"):
            calibration = Calibration(**description.calibration)
        lexicon_path = directory / description.files["lexicon"]
        if not lexicon_path.is_file():
            raise ModelError(f"the model in {directory} is damaged: files.lexicon={lexicon_path.name!r} does not exist")
        lexicon = Lexicon.read(lexicon_path, weight=_DEFAULT_ENTRY_WEIGHT)
        lexicon.typed = isinstance(language, TypedLambda)
        parser = build_parser(lexicon, description.weights, relations, build_meanings(language), settings)
        return cls(language, parser, settings, calibration)

    def write(self, directory: Path) -> None:
        fields = {
            "settings": asdict(replace(self.settings, lexicons=())),  # their entries are saved, and paths are private
            "calibration": asdict(self.calibration),
            "missing_words": {
                sort: [(write_term(convert_to_term(form)), weight) for form, weight in forms]
                for sort, forms in self._grammar.relations.items()
            },
            "weights": self.parser.weights,
        }
        write_model(directory, "ccg", self.language, fields, {"lexicon": f"{_HEADER}{self.lexicon}".encode()})

    @property
    def min_confidence(self) -> float:
        return self.settings.decline_below

    @property
    def lexicon(self) -> Lexicon:
        return self.parser.lexicon

    @property
    def _grammar(self) -> Combinators:
        assert isinstance(self.parser.grammar, Combinators)
        return self.parser.grammar

    def changed(self, **settings: Any) -> CcgModel:
        """The same lexicon and weights under other `settings`, such as `decline_below` or `without`."""
        new_settings, old_parser = CcgSettings.from_mapping({**asdict(self.settings), **settings}), self.parser
        parser = build_parser(
            old_parser.lexicon, old_parser.weights, self._grammar.relations, old_parser.meanings, new_settings
        )
        return replace(self, parser=parser, settings=new_settings)

    def check(self, text: Request) -> None:
        read_request_words(text, self.settings)

    def explain(  # type: ignore[override]
        self, text: Request, code: str | Candidate | None = None, *, context: ContextArgument = None
    ) -> Derivation:
        """The derivation of `code`, or else of the best reading, even if its confidence is below `decline_below`."""
        words = read_request_words(text, self.settings)
        if isinstance(code, CcgCandidate) and code.derivation.words == words:
            return code.derivation
        if code is None:
            for candidate in self._build_candidates(self.parser.parse_words(words, self.settings.second_pass), None):
                return candidate.derivation
            raise RequestError(self.parser.describe_failure(words))
        tree = code.tree if isinstance(code, Candidate) else self.language.parse(code)
        if derivation := self.parser.derive(words, convert_to_form(self.language, tree)):
            return derivation
        raise CodeError("the lexicon gives no derivation of this form from these words")

    def _answer(self, texts: list[Request], beam: int, top: int, max_steps: int | None) -> list[Candidates | Refusal]:
        parser = self.parser if beam <= self.settings.beam else self.changed(beam=beam).parser
        return [self._answer_request(parser, text, top, max_steps) for text in texts]

    def _answer_request(self, parser: Parser, text: Request, top: int, max_steps: int | None) -> Candidates | Refusal:
        try:
            words = read_request_words(text, self.settings)
            readings = parser.parse_words(words, self.settings.second_pass)
        except RequestError as error:
            return Refusal(str(error))
        except CodeError as error:
            return Refusal.from_decline_reason(str(error))
        if not readings:
            return Refusal.from_decline_reason(parser.describe_failure(words))
        candidates = Candidates(islice(self._build_candidates(readings, max_steps), top))
        if not candidates:
            step_limit = f" in {max_steps} actions" if max_steps else ""
            return Refusal.from_decline_reason(f"no parse gives a form that the language admits{step_limit}")
        return candidates

    def _build_candidates(self, derivations: Iterable[Derivation], max_steps: int | None) -> Iterator[CcgCandidate]:
        """Only forms that the language's constraints admit."""
        for derivation in derivations:
            try:
                tree = convert_to_tree(self.language, derivation.term)
                actions = self.language.actions(tree)
                self.language.replay(actions)
            except CodeError:
                continue
            if len(actions) <= (max_steps or len(actions)):
                confidence = self.calibration(
                    exp(derivation.score) * _SKIP_CONFIDENCE_FACTOR ** len(derivation.skipped)
                )
                details = (
                    False,
                    confidence,
                    self.language.list_imports(tree),
                    " ".join(derivation.words),
                    derivation.skipped,
                )
                yield CcgCandidate(
                    self.language.render(tree), derivation.score, tree, actions, *details, derivation=derivation
                )

    def __repr__(self) -> str:
        return (
            f"<CCG model of {self.language.name}: {len(self.lexicon):,} entries, {len(self.parser.weights):,} weights>"
        )
