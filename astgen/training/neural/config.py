"""The settings of a training run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args

from astgen.encoding.components import Component
from astgen.encoding.spellings import Spellings
from astgen.encoding.tokens import Tokenizer
from astgen.errors import TrainingError
from astgen.nn.config import DecoderName, EncoderName, NetworkConfig
from astgen.settings import (
    Boolean,
    Fraction,
    Names,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Rewrites,
    Text,
    reject_unknown_settings,
    validate_settings,
)

_ENCODERS = get_args(EncoderName)
_DECODERS = (*get_args(DecoderName), "ccg")


@dataclass(frozen=True)
class TrainingConfig:
    network: NetworkConfig = field(default_factory=NetworkConfig)
    ensemble: PositiveInt = 1  # the number of networks; the first searches, and all score its candidates
    optimizer: Literal["muon", "adamw"] = "muon"  # of the matrices; AdamW updates the other weights
    learning_rate: NonNegativeFloat = 0.005
    table_rate: NonNegativeFloat = 1.0  # the learning rate of embeddings and biases, as a multiple of `learning_rate`
    weight_decay: NonNegativeFloat = 0.1
    warmup: Fraction = 0.03  # as a fraction of the run
    batch_size: PositiveInt = 2_400  # in request tokens and actions
    max_epochs: PositiveFloat = 200.0
    min_steps: PositiveInt = 200  # `max_epochs` applies only after this many updates
    hold_out: Fraction = 0.0  # the fraction of pairs used for validation if no validation set is given
    label_smoothing: Fraction = 0.0
    copy_pressure: NonNegativeFloat = 0.5  # the probability that the loss credits only copying for a copyable value
    supervised_attention: NonNegativeFloat = 0.0  # the weight of its loss
    # Pairs made by recombination, as multiples of the number of given pairs.
    recombine_entities: NonNegativeFloat = 0.0
    recombine_phrases: NonNegativeFloat = 0.0
    recombine_concatenations: NonNegativeFloat = 0.0
    recombine_subtrees: NonNegativeFloat = 0.0
    invent_entities: NonNegativeFloat = 0.0  # the probability that a substituted entity is synthetic
    synthesized_pairs: NonNegativeInt = 0  # for the guided decoder, from the grammar, the lexicon and the given pairs
    extra_datasets: Names = ()  # their training splits are added to the data
    min_word_count: PositiveInt = 2
    min_piece_count: PositiveInt = 1
    max_words: PositiveInt = 8_000
    max_pieces: PositiveInt = 4_000
    spellings: Spellings = ()
    phrase_words: PositiveInt = 1
    rerank: NonNegativeFloat = 0.0  # the weight of the word alignment's score
    length_bonus: NonNegativeFloat = 0.0
    sort_conjuncts: Boolean = False
    copy: Boolean = True
    use_lexicon: Boolean = True
    use_context: Boolean = False  # chosen as true by default if a training pair has a context
    by_character: Names = ()
    typed_names: Boolean = False
    lower_case: Boolean = False
    rewrites: Rewrites = ()
    # Hugging Face names or directories.
    word_vectors: Text = ""
    pretrained_encoder: Text = ""  # also given as the `encoder`
    subword_encoder: Text = ""  # an uncased BERT model; the trained model runs without torch
    language_model: Text = ""
    subword_layers: PositiveInt = 4  # the first layers of `subword_encoder` are kept
    subword_vocabulary: PositiveInt = 12_000  # the maximum number of its pieces that are kept
    pretrained_rate: NonNegativeFloat = 0.0002  # the learning rate of a pretrained encoder or language model
    language_model_epochs: PositiveFloat = 3.0
    language_model_share: Fraction = 0.7  # of the budget
    language_model_weight: NonNegativeFloat = 1.0
    precision: Literal["auto", "bfloat16", "float32"] = "auto"

    def __post_init__(self) -> None:
        if self.subword_encoder and self.pretrained_encoder:
            raise TrainingError(
                f"subword_encoder={self.subword_encoder!r} excludes pretrained_encoder={self.pretrained_encoder!r}"
            )

    @classmethod
    def from_settings(cls, defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> TrainingConfig:
        """Validates flat mappings that include the network's settings. `defaults` may nest a mapping per decoder."""
        decoder = overrides.get("decoder", defaults.get("decoder", "transformer"))
        if decoder not in _DECODERS:
            raise TrainingError(f"unknown decoder {decoder!r}; choose from: {', '.join(_DECODERS)}")
        default_encoder = "transformer" if decoder in ("transformer", "guided") else "lstm"
        if _is_pretrained(overrides.get("encoder")):
            overrides = {**overrides, "pretrained_encoder": overrides["encoder"], "encoder": default_encoder}
        values = {
            "encoder": default_encoder,
            **{name: value for name, value in defaults.items() if name not in _DECODERS},
            **defaults.get(decoder, {}),
            **overrides,
        }
        if values["encoder"] not in _ENCODERS:
            raise TrainingError(
                f"unknown encoder {values['encoder']!r}; choose from: {', '.join(_ENCODERS)}, "
                "a Hugging Face name such as owner/model, a directory"
            )
        network_names = [setting.name for setting in fields(NetworkConfig)]
        training_names = [setting.name for setting in fields(cls) if setting.name != "network"]
        reject_unknown_settings(values, network_names + training_names)
        network = validate_settings(NetworkConfig, {name: values.pop(name) for name in network_names if name in values})
        return validate_settings(cls, {**values, "network": network})

    @property
    def network_budget_fraction(self) -> float:
        """The fraction of the time budget that each network gets."""
        return (1 - self.language_model_share if self.language_model else 1.0) / self.ensemble

    def build_tokenizer(
        self, components: Sequence[Component], names: Sequence[str], lexicon: Sequence[tuple[str, str]]
    ) -> Tokenizer:
        options = {
            option.name: getattr(self, option.name) for option in fields(Tokenizer) if hasattr(self, option.name)
        }
        options["by_character"] = tuple(name.strip().lower() for name in self.by_character)
        component_names = [component.name for component in components]
        for name in options["by_character"]:
            if name not in component_names:
                raise TrainingError(
                    f"by_character names '{name}'; the components are: {', '.join(component_names) or 'none'}"
                )
        return Tokenizer(components, names=names, **options).with_lexicon(lexicon if self.use_lexicon else ())


def _is_pretrained(encoder: object) -> bool:
    return isinstance(encoder, str) and encoder not in _ENCODERS and ("/" in encoder or Path(encoder).is_dir())
