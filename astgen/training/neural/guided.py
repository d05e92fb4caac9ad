"""Preparing a user's pairs for fine-tuning a schema-guided network."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple

from astgen.augmentation.alignment import align_pairs
from astgen.augmentation.lexicon_inference import infer_lexicon
from astgen.augmentation.request_order import infer_unordered_fields, sort_by_request
from astgen.augmentation.synthesis import synthesize_pairs
from astgen.collector import pause_garbage_collection
from astgen.data.examples import BadRows, ParsedExample
from astgen.encoding.guided.records import GuidedExample
from astgen.encoding.guided.vocabulary import GuidedVocabulary
from astgen.encoding.pieces import Piece, build_alphabet, select_common_pieces
from astgen.encoding.tokens import Pair, Tokenizer
from astgen.errors import CodeError, RequestError
from astgen.grammar import Tree
from astgen.languages.json_schema import ToolsLanguage
from astgen.languages.symbols import LexiconEntry
from astgen.nn.guided.matching import Matcher
from astgen.nn.guided.network import GuidedNetwork
from astgen.nn.guided.reader import TextReader
from astgen.nn.torch_backend.hardware import choose_device, choose_dtype
from astgen.nn.torch_backend.operations import TorchBackend
from astgen.training.confidence import list_unrelated_requests
from astgen.training.job import Job
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.prepare import PreparedData, build_row_validator, choose_max_steps, split_rows
from astgen.training.neural.trainable import TrainableNetwork
from astgen.training.privacy import SecretDetector

_MAX_REPEATS = 8  # of each given pair, beside the synthesized ones
_GIVEN_FRACTION = 0.3  # of the examples, as far as repeats allow
_NO_CALL_FRACTION = 0.08


class GuidedStart(NamedTuple):
    network: TrainableNetwork
    data: PreparedData


def infer_list_order(job: Job) -> Job:
    """`job` with a language that knows which of its lists are unordered, and how the pairs sort them."""
    aligned_pairs = align_pairs(job.language, _list_pairs(job.train), job.lexicon_entries)
    return replace(job, language=job.language.with_unordered(infer_unordered_fields(job.language, aligned_pairs)))


@pause_garbage_collection()
def initialize_guided_network(
    job: Job, config: TrainingConfig, base: GuidedNetwork, seed: int, bad_rows: BadRows, device: str | None
) -> GuidedStart:
    """A copy of `base` for the language of `job`, and its examples. Invalid rows are added to `bad_rows`."""
    tokenizer = replace(config.build_tokenizer((), job.language.names, ()), free_phrases=True)
    rows, dev = split_rows(job, config.hold_out, tokenizer, bad_rows)
    rows = bad_rows.filter_rows(rows, build_row_validator(job.language, tokenizer))
    inherited = base.vocabulary.with_language(job.language)
    lexicon = [*inherited.lexicon, *job.lexicon_entries] if config.use_lexicon else []
    secrets = SecretDetector(str(row.text) for row in rows)
    inferred = infer_lexicon(job.language, _list_pairs(rows), lexicon)
    lexicon += [entry for entry in inferred if not secrets.contains_secret(f"{entry.phrase} {entry.value}")]
    aligned_pairs = align_pairs(job.language, _list_pairs(rows), lexicon)
    pairs = [Pair(tokenizer(pair.text), sort_by_request(job.language, pair)) for pair in aligned_pairs]
    vocabulary = _build_vocabulary(inherited, tokenizer, lexicon, pairs, config, secrets)

    trees = {(row.text, row.code): pair for row, pair in zip(rows, pairs, strict=True)}
    encoded_rows = list(
        bad_rows.convert_rows(rows, lambda row: (row, vocabulary.encode_example(*trees[row.text, row.code])))
    )
    examples = [example for _, example in encoded_rows]
    rng = Random(seed)
    further_pairs = synthesize_pairs(job.language, _list_pairs(rows), lexicon, config.synthesized_pairs, rng)
    repeats = round(len(further_pairs) * _GIVEN_FRACTION / (1 - _GIVEN_FRACTION) / max(len(examples), 1))
    examples *= max(min(repeats, _MAX_REPEATS), 1)
    further_pairs += _list_no_call_pairs(job, int(_NO_CALL_FRACTION * (len(examples) + len(further_pairs))), rng)
    examples += _encode_pairs(vocabulary, further_pairs)

    torch_device = choose_device(device)
    backend = TorchBackend(torch_device, choose_dtype("float32", torch_device))
    matcher = Matcher(TextReader(base.subword_config, base.matcher.reader.weights, backend))
    matcher.ground_requests(example.text for example in examples)
    weights = {name: base.backend.to_host(weight).copy() for name, weight in base.weights.items()}
    weights |= base.map_tables(vocabulary)
    network = TrainableNetwork(config.network, vocabulary, seed, initial_weights=weights, matcher=matcher)
    valid_rows, max_steps = [row for row, _ in encoded_rows], choose_max_steps(examples)
    data = PreparedData(vocabulary, [*examples], valid_rows, dev, not job.dev, max_steps, None, frozenset())
    return GuidedStart(network, data)


def _list_pairs(rows: Iterable[ParsedExample]) -> list[tuple[str, Tree]]:
    return [(str(row.text), row.tree) for row in rows]


def _build_vocabulary(
    inherited: GuidedVocabulary,
    tokenizer: Tokenizer,
    lexicon: list[LexiconEntry],
    pairs: Sequence[Pair],
    config: TrainingConfig,
    secrets: SecretDetector,
) -> GuidedVocabulary:
    """It has a piece for each value of `pairs` that is neither in its request nor, for its field, in `lexicon`."""
    language, encoder = inherited.language, inherited.subword_encoder
    copying = GuidedVocabulary(language, tokenizer, encoder, lexicon)
    missing_values = []
    for request, tree in pairs:
        encoded_request = copying.encode_request(request)
        missing_values += [(encoded_request, value) for value in copying.list_missing_values(tree, encoded_request)]
    pieces: list[Piece] = [*inherited.learned_pieces]
    spelled_values = []
    for encoded_request, value in missing_values:
        if any(fragment in value.lower() for fragment in secrets.list_fragments(encoded_request.source.text)):
            continue
        if value in encoded_request.groups or copying.has_value(value):  # the field alone does not admit it
            pieces.append((value, True))
        else:
            spelled_values.append((value, encoded_request.groups))
    pieces += select_common_pieces(spelled_values, config.min_piece_count, config.max_pieces, use_words=True)
    pieces += [(name, True) for name in language.symbols]
    alphabet = [*inherited.plain_pieces, *build_alphabet(value for _, value in missing_values)]
    return GuidedVocabulary(language, tokenizer, encoder, lexicon, list(dict.fromkeys(pieces)), alphabet)


def _list_no_call_pairs(job: Job, count: int, rng: Random) -> list[tuple[str, Tree]]:
    """For tools, unrelated requests with no call. Without them, fine-tuning would teach it to call a tool always."""
    if not isinstance(job.language, ToolsLanguage):
        return []
    texts = list_unrelated_requests()
    texts = [*(str(row.text) for row in job.out_of_scope), *rng.sample(texts, min(count, len(texts)))]
    no_call = job.language.build_tree([])
    return [(text, no_call) for text in texts]


def _encode_pairs(vocabulary: GuidedVocabulary, pairs: Iterable[tuple[str, Tree]]) -> list[GuidedExample]:
    """Skips the pairs with a value that would have to be spelled, since they teach nothing about the request."""
    examples = []
    for text, tree in pairs:
        with suppress(CodeError, RequestError):
            example = vocabulary.encode_example(vocabulary.tokenizer(text), tree)
            if not vocabulary.count_plain_pieces(example):
                examples.append(example)
    return examples
