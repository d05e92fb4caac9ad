"""Mixes the sources of the corpus. datasets/tools/README.md describes them."""

# ruff: noqa: SIM905

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from random import Random
from typing import Literal, NamedTuple

from astgen.errors import DataError
from astgen.pretraining.catalogues import collect_enums
from astgen.pretraining.exclusions import is_excluded, remove_excluded
from astgen.pretraining.files import get_tools_directory, read_public_file
from astgen.pretraining.hwu64 import read_hwu64
from astgen.pretraining.intent_tasks import IntentTaskSampler
from astgen.pretraining.intents import ParsedRequest, convert_utterance
from astgen.pretraining.order_tasks import OrderTaskSampler
from astgen.pretraining.records import ToolExamples
from astgen.pretraining.seal_tools import read_seal_tools
from astgen.pretraining.sgd import read_sgd
from astgen.pretraining.task import Task
from astgen.pretraining.tool_files import read_tool_file
from astgen.pretraining.tool_tasks import ToolTaskSampler
from astgen.pretraining.topv2 import convert_to_request, convert_to_tools, read_topv2
from astgen.pretraining.variation import add_variants

__all__ = ["Task", "generate_tasks"]

_DEV_TOOL_INTERVAL = 20  # one written tool in this many is in the dev split
_SMALL_TALK_INTENTS = frozenset(
    """who_made_you meaning_of_life who_do_you_work_for do_you_have_pets what_are_your_hobbies what_is_your_name
    where_are_you_from goodbye thank_you greeting are_you_a_bot how_old_are_you maybe""".split()
)
_SMALL_TALK_INTERVAL = 3


class _Source(NamedTuple):
    fraction: float  # of the pairs
    sample_task: Callable[[], Task]


def generate_tasks(split: Literal["train", "dev"], size: int, seed: int) -> Iterator[Task]:
    """Generates tasks, with the sources interleaved. Equal arguments give equal tasks.

    Args:
        split: "train", or "dev" for unaugmented requests of tools that are not in "train".
        size: The approximate number of pairs. "dev" is finite, and may have fewer.
        seed: The seed of the sampling and the augmentation.

    Raises:
        DataError: `split` is unknown, or a file of public data is not available.
    """
    rng = Random(seed)
    match split:
        case "train":
            tasks = _interleave_sources(_build_sources(rng))
        case "dev":
            tasks = iter(_build_dev_tasks(rng))
        case _:
            raise DataError(f"`split={split!r}` is unknown; the splits are: train, dev")
    return _limit_pairs(tasks, size)


def read_written_tools(split: Literal["train", "dev"]) -> list[ToolExamples]:
    """The tools of datasets/tools/*.txt that are in `split` and have a request outside the excluded domains."""
    tools = [examples for path in sorted(get_tools_directory().glob("*.txt")) for examples in read_tool_file(path)]
    return [
        examples
        for examples in remove_excluded(tools)
        if examples.utterances and _is_dev_tool(examples.tool.name) == (split == "dev")
    ]


def _is_dev_tool(name: str) -> bool:
    return zlib.crc32(name.encode()) % _DEV_TOOL_INTERVAL == 0


def _limit_pairs(tasks: Iterator[Task], size: int) -> Iterator[Task]:
    while size > 0 and (task := next(tasks, None)):
        size -= len(task.pairs)
        yield task


def _interleave_sources(sources: Sequence[_Source]) -> Iterator[Task]:
    """Samples each task from the source that is furthest below its fraction."""
    pair_counts = dict.fromkeys(sources, 0)
    while True:
        source = min(sources, key=lambda source: pair_counts[source] / source.fraction)
        task = source.sample_task()
        pair_counts[source] += len(task.pairs)
        yield task


def _build_sources(rng: Random) -> list[_Source]:
    # The variant counts bound the number of distinct requests, each of which the encoder must read once.
    written_tools = add_variants(read_written_tools("train"), 3, rng)
    seal_tools = read_seal_tools(rng)
    sgd_tools = read_sgd("train")
    hwu64_tools = add_variants(read_hwu64(), 1, rng)
    topv2_domains = read_topv2(2, rng)
    small_talk = _read_small_talk()

    def create_tool_source(
        name: str, fraction: float, tools: Sequence[ToolExamples], undescribed_fraction: float = 0.1
    ) -> _Source:
        foreign_tools = seal_tools if tools is written_tools else ()
        sampler = ToolTaskSampler(name, tools, rng, small_talk, foreign_tools, undescribed_fraction)
        return _Source(fraction, sampler.sample_task)

    def create_intent_source(name: str, fraction: float, domains: Iterable[Sequence[ParsedRequest]]) -> _Source:
        return _Source(fraction, IntentTaskSampler(name, list(domains), rng).sample_task)

    return [
        create_tool_source("written", 0.42, written_tools),
        create_tool_source("seal_tools", 0.13, seal_tools),
        create_tool_source("sgd", 0.10, sgd_tools),
        create_tool_source("hwu64", 0.09, hwu64_tools, 0.5),
        create_tool_source("topv2", 0.04, convert_to_tools(topv2_domains, is_nested=False), 0.5),
        create_tool_source("topv2", 0.02, convert_to_tools(topv2_domains, is_nested=True), 0.5),
        create_intent_source("topv2", 0.06, (list(map(convert_to_request, roots)) for roots in topv2_domains.values())),
        create_intent_source(
            "hwu64", 0.02, _group_requests([examples._replace(group="") for examples in hwu64_tools], 10)
        ),
        create_intent_source("sgd", 0.015, _group_requests(sgd_tools, 4)),
        create_intent_source("written", 0.025, _group_requests(list(filter(_is_structured, written_tools)), 4)),
        _Source(0.08, OrderTaskSampler(collect_enums(written_tools), rng).sample_task),
    ]


def _is_structured(examples: ToolExamples) -> bool:
    """Whether a tool has an enum, an object or an array, and no nested array, which a list of slots cannot express."""
    parameters = examples.tool.parameters
    has_structure = any(parameter.type in ("enum", "object") or parameter.array_depth for parameter in parameters)
    return has_structure and all(parameter.array_depth <= 1 for parameter in parameters)


def _group_requests(tools: Sequence[ToolExamples], max_tool_count: int) -> Iterator[list[ParsedRequest]]:
    """The requests of each batch of tools of the same group."""
    tools_by_group = defaultdict(list)
    for examples in tools:
        tools_by_group[examples.group].append(examples)
    for members in tools_by_group.values():
        for batch in batched(members, max_tool_count, strict=False):
            requests = [
                convert_utterance(utterance, tool) for tool, utterances, *_ in batch for utterance in utterances
            ]
            yield [request for request in requests if request]


def _read_small_talk() -> list[str]:
    rows = json.loads(read_public_file("clinc150/data_full.json"))["train"]
    texts = [text for text, intent in rows if intent in _SMALL_TALK_INTENTS and not is_excluded(text)]
    return texts[::_SMALL_TALK_INTERVAL]


def _build_dev_tasks(rng: Random) -> list[Task]:
    tasks = [
        *ToolTaskSampler("written", read_written_tools("dev"), rng).build_evaluation_tasks(),
        *ToolTaskSampler("sgd", read_sgd("dev"), rng).build_evaluation_tasks(),
    ]
    rng.shuffle(tasks)
    return tasks
