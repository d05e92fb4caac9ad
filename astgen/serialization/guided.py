"""The parts of a saved model that belong to a schema-guided network."""

from collections.abc import Mapping
from typing import Any

from astgen.encoding.guided.vocabulary import GuidedVocabulary
from astgen.encoding.tokens import Tokenizer
from astgen.languages import Language
from astgen.languages.symbols import LexiconEntry
from astgen.nn.backend import Backend, HostArray
from astgen.nn.bert import BERT_SCOPE
from astgen.nn.guided.matching import Matcher
from astgen.nn.guided.network import GuidedNetwork
from astgen.nn.guided.reader import TextReader
from astgen.nn.parameters import Parameters
from astgen.serialization.description import NeuralDescription


def describe_guided_vocabulary(vocabulary: GuidedVocabulary) -> dict[str, Any]:
    return {
        "pieces": vocabulary.learned_pieces,
        "guided": {"lexicon": vocabulary.lexicon, "plain_pieces": vocabulary.plain_pieces},
    }


def restore_guided_network(
    description: NeuralDescription,
    language: Language,
    tokenizer: Tokenizer,
    weights: Mapping[str, HostArray],
    backend: Backend,
) -> GuidedNetwork:
    fields, subword_config = description.guided, description.subword_encoder
    assert fields
    assert subword_config
    lexicon = list(map(LexiconEntry._make, fields["lexicon"]))
    vocabulary = GuidedVocabulary(
        language, tokenizer, subword_config, lexicon, description.pieces, fields["plain_pieces"]
    )
    frozen_weights = {name: weight for name, weight in weights.items() if name.startswith(f"{BERT_SCOPE}.")}
    own_weights = {name: backend.to_device(weight) for name, weight in weights.items() if name not in frozen_weights}
    matcher = Matcher(TextReader(subword_config, frozen_weights, backend))
    return GuidedNetwork(Parameters(backend, own_weights), description.network, vocabulary, matcher)
