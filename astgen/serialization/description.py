"""The schema of `model.json`, and its migration from earlier formats."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Required, TypedDict

from pydantic import AfterValidator, Field, with_config

from astgen.encoding.components import Component
from astgen.encoding.spellings import Spellings
from astgen.encoding.tokens import Tokenizer
from astgen.encoding.vocabulary import MAX_STEPS
from astgen.errors import AstgenError
from astgen.nn.config import NetworkConfig
from astgen.nn.subwords import SubwordConfig
from astgen.serialization.files import DATA_FILES, get_default_files, is_data_file_name
from astgen.settings import (
    Boolean,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    Rewrites,
    Text,
    validate_record,
)

FORMAT_VERSION = 4
# The fields that each format added, with the values that they have in an earlier model. Format 4 also added `files`.
_ADDED_FIELDS: dict[int, dict[str, Any]] = {
    2: {"defined_in_python": False, "calibration": {}},
    3: {"kind": "neural", "pretrained_encoder": None, "language_model": None, "advisers": 0},
}

# Each TypedDict holds the keyword arguments of a class, which supplies the defaults and rejects unknown names.


@with_config(extra="allow")
class SignatureFields(TypedDict, total=False):
    arities: dict[str, dict[str, list[NonNegativeInt]]]
    fillers: dict[str, list[Text]]
    binders: list[Text]
    constants: list[Text]
    parents: dict[str, Text]


@with_config(extra="allow")
class CalibrationFields(TypedDict, total=False):
    slope: FiniteFloat
    bias: FiniteFloat


@with_config(extra="forbid")
class ScopeFields(TypedDict):
    weights: dict[str, FiniteFloat]
    threshold: FiniteFloat
    slope: FiniteFloat


@with_config(extra="forbid")
class PenaltyFields(TypedDict):
    literals: FiniteFloat
    ignored_words: FiniteFloat
    unknown_words: FiniteFloat


@with_config(extra="forbid")
class ConfidenceFields(TypedDict):
    scopes: list[ScopeFields]
    expectations: dict[str, tuple[FiniteFloat, list[Text]]]
    accepts_prohibitions: Boolean
    weights: PenaltyFields
    min_confidence: Probability


@with_config(extra="allow")
class ComponentFields(TypedDict, total=False):
    name: Required[Text]
    default: Text
    aliases: list[Text]
    marker: Text
    values: list[Text]
    rewrites: Rewrites
    implied: dict[str, Text]
    type: Literal["text", "name", "integer"]
    required_for: dict[str, list[Text]]
    allowed_for: dict[str, list[Text]]
    output: Text
    excluded_if_omitted: list[Text]


@with_config(extra="allow")
class TokenizerFields(TypedDict, total=False):
    components: Required[list[ComponentFields]]
    spellings: Annotated[Spellings, AfterValidator(list)]
    phrase_words: PositiveInt
    copy: Boolean
    by_character: list[Text]
    typed_names: Boolean
    lower_case: Boolean
    rewrites: Annotated[Rewrites, AfterValidator(lambda rewrites: list(map(list, rewrites)))]
    names: list[Text]
    lexicon: dict[str, list[Text]]
    use_context: Boolean
    free_phrases: Boolean


@with_config(extra="allow")
class AlignmentFields(TypedDict, total=False):
    weight: Required[FiniteFloat]
    words: Required[dict[str, dict[str, Probability]]]
    symbols: Required[dict[str, dict[str, Probability]]]
    length_bonus: FiniteFloat


@with_config(extra="allow")
class PretrainedFields(TypedDict):
    config: dict[str, Any]
    tokenizer: dict[str, Any]


class LanguageModelFields(PretrainedFields):
    weight: FiniteFloat


@with_config(extra="forbid")
class GuidedFields(TypedDict):
    lexicon: list[tuple[Text, Text, tuple[Text, ...], Boolean]]  # the fields of each LexiconEntry
    plain_pieces: list[tuple[Text, Boolean]]


type Probability = Annotated[float, Field(strict=True, ge=0, le=1)]


@dataclass(frozen=True, kw_only=True)
class Description:
    """The fields that every kind of model has."""

    kind: Literal["neural", "ccg"]
    language: Text
    defined_in_python: Boolean
    grammar: Text
    signature: SignatureFields
    calibration: CalibrationFields
    files: dict[str, Text]  # by key in `DATA_FILES`

    def __post_init__(self) -> None:
        for key in get_default_files(vars(self)):
            if key not in self.files:
                raise AstgenError(f"it lacks 'files.{key}'")
        for key, name in self.files.items():
            if not is_data_file_name(key, name):
                example = DATA_FILES.get(key, DATA_FILES["weights"])
                raise AstgenError(f"files.{key}={name!r}: should be the name of a data file, such as {example!r}")


@dataclass(frozen=True, kw_only=True)
class NeuralDescription(Description):
    network: NetworkConfig
    max_steps: Annotated[int, Field(strict=True, ge=1, le=MAX_STEPS)]
    tokenizer: TokenizerFields
    words: list[Text]
    pieces: list[tuple[Text, Boolean]]
    reranker: AlignmentFields | None
    pretrained_encoder: PretrainedFields | None
    language_model: LanguageModelFields | None
    advisers: NonNegativeInt  # the number of ensemble members besides the first
    subword_encoder: SubwordConfig | None = None
    confidence: ConfidenceFields | None = None
    guided: GuidedFields | None = None  # if the decoder is `guided`

    def build_tokenizer(self) -> Tokenizer:
        components = [Component(**fields) for fields in self.tokenizer["components"]]
        arguments: dict[str, Any] = {**self.tokenizer, "components": components}
        return Tokenizer(**arguments)


@dataclass(frozen=True, kw_only=True)
class CcgDescription(Description):
    settings: dict[str, Any]
    missing_words: dict[str, list[tuple[Text, FiniteFloat]]]
    weights: dict[str, FiniteFloat]


def parse_description(values: dict[str, Any], format_version: int) -> NeuralDescription | CcgDescription:
    """Migrates the JSON object `values` to the current format, and validates it. Raises AstgenError."""
    for version, added_fields in _ADDED_FIELDS.items():
        if format_version < version:
            values = added_fields | values
    if format_version < 4:
        values = values | {"files": get_default_files(values)}
    if values.get("kind") == "ccg":
        return validate_record(CcgDescription, values)
    return validate_record(NeuralDescription, values)
