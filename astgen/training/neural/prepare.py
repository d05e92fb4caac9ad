"""Building the vocabulary of a job, and encoding its examples as arrays."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple

from astgen.augmentation.recombination import Recombiner
from astgen.collector import pause_garbage_collection
from astgen.confidence.estimator import ConfidenceEstimator
from astgen.context.records import ContextualRequest
from astgen.data.examples import BadRows, ParsedExample, deduplicate_examples, get_request_key
from astgen.encoding.components import Request
from astgen.encoding.features import count_words, hash_word, select_common_words
from astgen.encoding.pieces import Piece, build_alphabet, select_common_pieces
from astgen.encoding.records import EncodedExample, SubwordEncoder
from astgen.encoding.tokens import Pair, Tokenized, Tokenizer
from astgen.encoding.vocabulary import MAX_STEPS, Vocabulary
from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages import Language
from astgen.languages.flat import Flat, get_decoder_language
from astgen.search.rescorers.alignment import AlignmentRescorer
from astgen.training.job import Job
from astgen.training.neural.config import TrainingConfig
from astgen.training.privacy import MAX_RARE_COUNT, SecretDetector, find_rare_items

# Tokens take several times the memory of arrays. So multi-character pieces, recombination and the reranker use a
# sample of this many pairs, and the tokens of the other pairs are not cached.
_SAMPLE_SIZE = 50_000
_MAX_DEV_SIZE = 1_000


class PreparedData(NamedTuple):
    vocabulary: Vocabulary
    examples: list[EncodedExample]
    rows: list[ParsedExample]  # the valid training pairs, without those from recombination
    dev: list[ParsedExample]
    is_held_out: bool  # whether `dev` was taken from the training pairs
    max_steps: int  # the decoding budget, with a margin above the long examples
    reranker: AlignmentRescorer | None
    rare_words: frozenset[str]  # the words of `vocabulary` that are saved only as hashes
    estimator: ConfidenceEstimator | None = None  # before calibration


@pause_garbage_collection()
def prepare_data(
    job: Job,
    config: TrainingConfig,
    bad_rows: BadRows,
    seed: int = 0,
    base: Vocabulary | None = None,
    subword_encoder: SubwordEncoder | None = None,
) -> PreparedData:
    """Omits invalid rows, and adds them to `bad_rows`. A `base` vocabulary is extended, and keeps its tokenizer."""
    language, decoder_language = job.language, get_decoder_language(job.language, config.network.decoder)
    if base:
        tokenizer = replace(base.tokenizer, use_context=config.use_context)
    else:
        tokenizer = config.build_tokenizer(job.components, language.names, job.lexicon)
    sampled_requests: dict[Hashable, Tokenized] = {}

    def convert_to_target(tree: Tree) -> Tree:
        tree = language.sort_operands(tree) if config.sort_conjuncts else tree
        return decoder_language.flatten_tree(tree) if isinstance(decoder_language, Flat) else tree

    def tokenize_row(row: ParsedExample) -> Tokenized:
        return sampled_requests.get(get_request_key(row.text)) or tokenizer(row.text)

    rows, dev = split_rows(job, config.hold_out, tokenizer, bad_rows)
    sample = rows if len(rows) <= _SAMPLE_SIZE else Random(0).sample(rows, _SAMPLE_SIZE)
    sample = bad_rows.filter_rows(
        sample, lambda row: sampled_requests.setdefault(get_request_key(row.text), tokenize_row(row))
    )
    targets = {row.code: convert_to_target(row.tree) for row in rows}
    target_pairs = [Pair(tokenize_row(row), targets[row.code]) for row in sample]

    secrets = SecretDetector(_join_components(row.text) for row in rows)
    # A text counts once, whatever its contexts are.
    plain_rows = (row._replace(text=row.text.text) if isinstance(row.text, ContextualRequest) else row for row in rows)
    distinct_rows = {get_request_key(row.text): row for row in plain_rows}.values()
    word_counts = count_words(bad_rows.convert_rows(distinct_rows, tokenize_row))
    rare_words = frozenset(word for word, count in word_counts.items() if count <= MAX_RARE_COUNT)
    words = select_common_words(word_counts, config.min_word_count, config.max_words)
    words = [word for word in words if not secrets.contains_secret(word)]
    pieces = _select_pieces(decoder_language, tokenizer, target_pairs, targets.values(), config, secrets)
    if base:
        base_words = set(base.words)
        words = [word for word in words if base_words.isdisjoint((word, hash_word(word)))]
    hashed_words = rare_words.intersection(words)
    if base:
        words, pieces = [*base.words, *words], [*base.pieces, *pieces]
    vocabulary = Vocabulary(decoder_language, tokenizer, words, list(dict.fromkeys(pieces)), subword_encoder)

    encoded_rows = list(
        bad_rows.convert_rows(rows, lambda row: (row, vocabulary.encode_example(tokenize_row(row), targets[row.code])))
    )
    examples = [example for _, example in encoded_rows]
    max_steps = choose_max_steps(examples)
    if examples:
        pairs = [Pair(tokenize_row(row), row.tree) for row in sample]
        for request, tree in _recombine_pairs(language, tokenizer, pairs, config, seed):
            with suppress(CodeError):  # the concatenation of two long examples can exceed MAX_STEPS
                examples.append(vocabulary.encode_example(request, convert_to_target(tree)))
    reranker = None
    if target_pairs and (config.rerank or config.length_bonus):
        reranker = _fit_reranker(target_pairs, config, rare_words, language.symbols)
    valid_rows = [row for row, _ in encoded_rows]
    return PreparedData(vocabulary, examples, valid_rows, dev, not job.dev, max_steps, reranker, hashed_words)


def _join_components(request: Request) -> str:
    return "\n".join(map(str, request.values())) if isinstance(request, Mapping) else str(request)


def choose_max_steps(examples: Sequence[EncodedExample]) -> int:
    # The 99.9th percentile: a single outlier would let every looping hypothesis run to its length.
    length = sorted(example.action_count for example in examples)[-1 - len(examples) // 1000] if examples else 0
    return min(max(length + length // 4, 100), MAX_STEPS)


def _fit_reranker(
    pairs: list[Pair], config: TrainingConfig, rare_words: Container[str], symbols: Iterable[str]
) -> AlignmentRescorer:
    """Its tables omit `rare_words`, and the rare values that are not among the language's `symbols`."""
    reranker = AlignmentRescorer.fit(pairs, config.rerank, config.length_bonus)
    values_by_request = defaultdict[str, set[str]](set)
    for request, tree in pairs:
        values_by_request[request.text].update(tree.values())
    rare_values = find_rare_items(values_by_request.values()) - {"", *symbols}
    return replace(
        reranker,
        words=_filter_table(reranker.words, rare_words, rare_values),
        symbols=_filter_table(reranker.symbols, rare_values, rare_words),
    )


def _filter_table(
    table: Mapping[str, Mapping[str, float]], omitted_rows: Container[str], omitted_columns: Container[str]
) -> dict[str, dict[str, float]]:
    return {
        row: {column: probability for column, probability in columns.items() if column not in omitted_columns}
        for row, columns in table.items()
        if row not in omitted_rows
    }


def split_rows(
    job: Job, hold_out: float, tokenizer: Tokenizer, bad_rows: BadRows
) -> tuple[list[ParsedExample], list[ParsedExample]]:
    """The training and validation rows. The split is deterministic."""
    rows, dev = deduplicate_examples(job.train), bad_rows.filter_rows(job.dev, lambda row: tokenizer(row.text))
    if len(rows) < len(job.train):
        bad_rows.filter_rows(
            _list_duplicates(job.train), build_row_validator(job.language, tokenizer)
        )  # to report every line
    if not job.dev and hold_out:
        texts = list(dict.fromkeys(str(row.text) for row in rows))
        held_out_texts = set(Random(0).sample(texts, min(int(hold_out * len(texts)), _MAX_DEV_SIZE)))
        dev = bad_rows.filter_rows(
            (row for row in rows if str(row.text) in held_out_texts), build_row_validator(job.language, tokenizer)
        )
        rows = [row for row in rows if str(row.text) not in held_out_texts]
    return rows, dev if len(dev) <= _MAX_DEV_SIZE else Random(0).sample(dev, _MAX_DEV_SIZE)


def _list_duplicates(rows: list[ParsedExample]) -> list[ParsedExample]:
    counts = Counter((str(row.text), row.code) for row in rows)
    return [row for row in rows if counts[str(row.text), row.code] > 1]


def build_row_validator(language: Language, tokenizer: Tokenizer) -> Callable[[ParsedExample], object]:
    def validate_row(row: ParsedExample) -> None:
        tokenizer(row.text)
        language.check(row.tree)

    return validate_row


def _select_pieces(
    language: Language,
    tokenizer: Tokenizer,
    sample: list[Pair],
    trees: Iterable[Tree],
    config: TrainingConfig,
    secrets: SecretDetector,
) -> list[Piece]:
    symbols = set(language.symbols)

    def iterate_values() -> Iterator[tuple[str, dict[str, None]]]:
        for request, tree in sample:
            copyable = dict.fromkeys(span.text for span in request.spans if tokenizer.copy)
            fragments = secrets.list_fragments(request.text)
            for value in tree.values():
                if value not in symbols and not any(fragment in value.lower() for fragment in fragments):
                    yield value, copyable

    return [
        *build_alphabet(value for tree in trees for value in tree.values()),
        *select_common_pieces(iterate_values(), config.min_piece_count, config.max_pieces, not tokenizer.by_character),
        *((name, True) for name in language.symbols),
    ]


def _recombine_pairs(
    language: Language, tokenizer: Tokenizer, pairs: list[Pair], config: TrainingConfig, seed: int
) -> Iterator[Pair]:
    multiples = (
        config.recombine_entities,
        config.recombine_phrases,
        config.recombine_concatenations,
        config.recombine_subtrees,
    )
    if any(multiples):
        recombiner = Recombiner(language, tokenizer, pairs, Random(seed), config.invent_entities)
        methods = (recombiner.entities, recombiner.phrases, recombiner.concatenation, recombiner.subtrees)
        for method, multiple in zip(methods, multiples, strict=True):
            yield from recombiner.draw(method, round(multiple * len(pairs)))
