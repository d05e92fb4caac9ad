"""Generates the training pairs of the `python` model from the idiom corpus and the frame generator."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, islice
from random import Random

from astgen.augmentation.frames import generate_frame_pairs
from astgen.augmentation.idiom_composition import Composer
from astgen.augmentation.idiom_filling import PairBuilder
from astgen.augmentation.idioms import Idiom, IdiomPair, read_idioms
from astgen.languages import language

CHUNK_SIZE = 10_000
# No pair has one of these requests, compared without case and punctuation. This is the first request of the README.
WITHHELD_REQUESTS = ("sort my_list in descending order",)
_FRAME_FRACTION = 0.3
_VALIDATION_SEED = 2**32
_RESERVED_SEED = 2**32 + 1


def generate_pairs(count: int, seed: int) -> list[IdiomPair]:
    """Generates training pairs. The result depends only on the arguments, so each seed can run in its own process.

    Args:
        count: The number of pairs.
        seed: The seed of the random choices. Validation uses seeds from 2**32.

    Returns:
        The pairs, in random order.
    """
    training_idioms, _ = _split_idioms()
    frame_pairs = generate_frame_pairs(round(count * _FRAME_FRACTION), seed)
    pairs = [*frame_pairs, *islice(_expand_idioms(training_idioms, seed), count - len(frame_pairs))]
    Random(seed).shuffle(pairs)
    return pairs


def generate_training_pairs(pair_count: int) -> Iterator[IdiomPair]:
    """Yields the pairs of the seeds 0, 1, 2 and so on, with CHUNK_SIZE pairs for each seed."""
    for seed, start in enumerate(range(0, pair_count, CHUNK_SIZE)):
        yield from generate_pairs(min(CHUNK_SIZE, pair_count - start), seed)


def generate_validation_pairs(pair_count: int) -> list[IdiomPair]:
    """Returns pairs of which a third use phrasings that no training pair has. Many real requests use known ones."""
    _, reserved_idioms = _split_idioms()
    reserved_count = pair_count // 3
    reserved_pairs = islice(_expand_idioms(reserved_idioms, _RESERVED_SEED, can_compose=False), reserved_count)
    return [*generate_pairs(pair_count - reserved_count, _VALIDATION_SEED), *reserved_pairs]


@cache
def _split_idioms() -> tuple[list[Idiom], list[Idiom]]:
    """Returns the idioms for training, and those for validation, which take one phrasing of every third idiom."""
    training_idioms, reserved_idioms = [], []
    for index, idiom in enumerate(read_idioms()):
        phrasings = list(idiom.say)
        if index % 3 == 0:
            reserved_idioms.append(replace(idiom, say=[phrasings.pop(len(phrasings) // 2)], noun=()))
        training_idioms.append(replace(idiom, say=phrasings))
    return training_idioms, reserved_idioms


def _normalize_text(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _expand_idioms(idioms: Sequence[Idiom], seed: int, can_compose: bool = True) -> Iterator[IdiomPair]:
    """Yields pairs indefinitely."""
    rng, python = Random(seed), language("python")
    composer, withheld_texts = Composer(idioms, rng), set(map(_normalize_text, WITHHELD_REQUESTS))
    for attempt in count(1):
        template = composer.sample_template() if can_compose else composer.sample_idiom()
        if template and (pair := PairBuilder(template, rng).build_pair()):
            request, code = pair
            # A literal is not legal everywhere that a variable is.
            if _normalize_text(str(request)) not in withheld_texts and python.is_well_formed(code):
                yield IdiomPair(request, code, f"idiom pair {attempt} of seed {seed}")
