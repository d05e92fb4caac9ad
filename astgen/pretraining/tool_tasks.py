"""Samples tasks whose language is a list of tools."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, batched
from random import Random

from astgen.languages.json_schema import SchemaLanguage, ToolsLanguage
from astgen.pretraining.records import Parameter, Tool, ToolExamples, Utterance, build_arguments
from astgen.pretraining.schemas import SchemaStyle, build_definition, rename_keys, sample_style, vary_tool
from astgen.pretraining.similarity import are_interchangeable, extract_stems, may_serve
from astgen.pretraining.task import Task
from astgen.pretraining.variation import join_utterances

_TOOL_COUNT_WEIGHTS = {1: 34, 2: 26, 3: 22, 4: 18}
_NO_CALL_FRACTION = 0.17
_JOINED_FRACTION = 0.08  # of the attempts; about 5% of the requests are joined
_MAX_JOINED_LENGTH = 260  # characters
_NEIGHBOUR_DISTANCE = 4  # in the order of a file
_MAX_ATTEMPTS = 12
_SCHEMA_FRACTION = 0.12  # of the tasks with one tool have the schema of its arguments as their language
_MAX_EVALUATION_CALLS = 80  # for each tool
_EVALUATION_BATCH_SIZE = 16


class ToolTaskSampler:
    """Combines the tools of one source, in which similar tools are adjacent, into tasks.

    Args:
        source: The `source` of the tasks.
        tools: The tools, with their requests.
        rng: The source of randomness.
        small_talk: Requests that no tool serves.
        foreign_tools: Tools of another source, whose requests are used as requests without a call.
        undescribed_fraction: The fraction of tasks that have no descriptions.
    """

    def __init__(
        self,
        source: str,
        tools: Sequence[ToolExamples],
        rng: Random,
        small_talk: Sequence[str] = (),
        foreign_tools: Sequence[ToolExamples] = (),
        undescribed_fraction: float = 0.1,
    ) -> None:
        self._source, self._tools, self._rng = source, tools, rng
        self._small_talk, self._foreign_tools = small_talk, foreign_tools
        self._undescribed_fraction = undescribed_fraction
        self._tools_by_name = {examples.tool.name: examples for examples in tools}
        self._cumulative_weights = list(accumulate(len(examples.utterances) ** 0.7 for examples in tools))
        self._indices_by_group = defaultdict(list)
        for index, examples in enumerate(tools):
            self._indices_by_group[examples.group].append(index)

    def sample_task(self) -> Task:
        rng = self._rng
        [index] = rng.choices(range(len(self._tools)), cum_weights=self._cumulative_weights)
        [tool_count] = rng.choices(list(_TOOL_COUNT_WEIGHTS), list(_TOOL_COUNT_WEIGHTS.values()))
        first_utterance = rng.choice(self._tools[index].utterances)
        members = self._select_tools(index, first_utterance.tool_names, tool_count)
        call_count = 2 + 2 * len(members) + rng.randint(0, 2)
        utterances = self._sample_calls(first_utterance, members, call_count)
        no_call_count = rng.binomialvariate(len(utterances), _NO_CALL_FRACTION / (1 - _NO_CALL_FRACTION))
        utterances += [Utterance((text,), ()) for text in self._sample_no_calls(index, members, no_call_count)]
        tools = [self._vary_tool(examples, utterances) for examples in members]
        rng.shuffle(tools)
        style = sample_style(tools, self._undescribed_fraction, rng)
        if (
            len(tools) == len(first_utterance.tool_names) == 1
            and tools[0].parameters
            and rng.random() < _SCHEMA_FRACTION
        ):
            return _build_schema_task(f"{self._source}/schema", tools[0], utterances, style)
        return _build_task(self._source, tools, utterances, style)

    def build_evaluation_tasks(self) -> Iterator[Task]:
        """Tasks with the requests and negatives of each tool, up to three distractors and no augmentation."""
        rng = self._rng
        for index, examples in enumerate(self._tools):
            calls = rng.sample(examples.utterances, min(_MAX_EVALUATION_CALLS, len(examples.utterances)))
            for batch in batched(calls, _EVALUATION_BATCH_SIZE, strict=False):
                members = self._select_tools(index, (), rng.randint(1, 4))
                negatives = [Utterance((text,), ()) for text in _list_negatives(examples, members)]
                tools = [member.tool for member in rng.sample(members, len(members))]
                yield _build_task(self._source, tools, [*batch, *negatives], SchemaStyle())

    def _select_tools(self, index: int, required_names: Sequence[str], tool_count: int) -> list[ToolExamples]:
        members = [self._tools[index]]
        members += [self._tools_by_name[name] for name in dict.fromkeys(required_names) if name != members[0].tool.name]
        for _ in range(_MAX_ATTEMPTS):
            if len(members) >= tool_count:
                break
            candidate = self._sample_neighbour(index) if self._rng.random() < 0.6 else self._rng.choice(self._tools)
            if not _has_substitute(candidate, members):
                members.append(candidate)
        return members

    def _sample_neighbour(self, index: int) -> ToolExamples:
        indices = self._indices_by_group[self._tools[index].group]
        position = indices.index(index)
        nearby_indices = indices[max(position - _NEIGHBOUR_DISTANCE, 0) : position + _NEIGHBOUR_DISTANCE + 1]
        return self._tools[self._rng.choice(nearby_indices if self._rng.random() < 0.7 else indices)]

    def _sample_calls(self, first: Utterance, members: Sequence[ToolExamples], count: int) -> list[Utterance]:
        """`first` and other requests of `members`: at most `count` distinct requests."""
        rng, names = self._rng, {member.tool.name for member in members}
        pools = [
            pool
            for member in members
            if (pool := [utterance for utterance in member.utterances if names.issuperset(utterance.tool_names)])
        ]
        utterances = {first.text: first}
        for _ in range(2 * count):
            if len(utterances) >= count:
                break
            utterance = rng.choice(rng.choice(pools))
            if utterance.text not in utterances and rng.random() < _JOINED_FRACTION:
                second = rng.choice(rng.choice(pools))
                if _can_join(utterance, second):
                    utterance = join_utterances(utterance, second, rng)
            utterances[utterance.text] = utterance
        return list(utterances.values())

    def _sample_no_calls(self, index: int, members: Sequence[ToolExamples], count: int) -> list[str]:
        rng, texts = self._rng, list[str]()
        for _ in range(_MAX_ATTEMPTS * count):
            if len(texts) == count:
                break
            [kind] = rng.choices(["negative", "neighbour", "random", "foreign", "small_talk"], [40, 38, 14, 4, 4])
            if kind == "negative":
                candidates = _list_negatives(rng.choice(members), members)
            elif kind == "small_talk":
                candidates = list(self._small_talk)
            else:
                pool = self._foreign_tools if kind == "foreign" and self._foreign_tools else self._tools
                absent = self._sample_neighbour(index) if kind == "neighbour" else rng.choice(pool)
                candidates = self._sample_unserved_request(absent, members)
            if candidates and (text := rng.choice(candidates)) not in texts:
                texts.append(text)
        return texts

    def _sample_unserved_request(self, absent: ToolExamples, members: Sequence[ToolExamples]) -> list[str]:
        """A request of the tool `absent`, or an empty list if one of `members` may serve it."""
        if not absent.utterances or _has_substitute(absent, members):
            return []
        utterance = self._rng.choice(absent.utterances)
        # The tools of a group were defined together and have distinct purposes. Other groups may duplicate them.
        is_served = any(member.group != absent.group and may_serve(member.tool, utterance.text) for member in members)
        return [] if is_served or len(set(utterance.tool_names)) > 1 else [utterance.text]

    def _vary_tool(self, examples: ToolExamples, utterances: Sequence[Utterance]) -> Tool:
        calls = []
        for utterance in utterances:
            targets = [target for mention in utterance.mentions for target in mention.targets]
            for call_index, name in enumerate(utterance.tool_names):
                if name == examples.tool.name:
                    calls.append({str(target.path[0]) for target in targets if target.call_index == call_index})
        extra_parameter = self._sample_unstated_parameter(examples) if self._rng.random() < 0.2 else None
        return vary_tool(examples.tool, calls, extra_parameter, self._rng)

    def _sample_unstated_parameter(self, examples: ToolExamples) -> Parameter | None:
        """An optional parameter of an unrelated tool, if it has no word in common with the tool of `examples`."""
        donor = self._rng.choice(self._tools)
        candidates = [parameter for parameter in donor.tool.parameters if not parameter.is_required]
        if donor.group == examples.group or not candidates:
            return None
        candidate, tool = self._rng.choice(candidates), examples.tool
        texts = [tool.name, tool.description]
        texts += [text for parameter in tool.parameters for text in (parameter.name, parameter.description)]
        stems = extract_stems(candidate.name)
        return candidate if stems and all(stems.isdisjoint(extract_stems(text)) for text in texts) else None


def _has_substitute(examples: ToolExamples, members: Sequence[ToolExamples]) -> bool:
    return any(are_interchangeable(examples.tool, member.tool) for member in members)


def _list_negatives(examples: ToolExamples, members: Sequence[ToolExamples]) -> list[str]:
    """The negatives of a tool, except those that another of `members` may serve."""
    other_tools = [member.tool for member in members if member is not examples]
    return [text for text in examples.negatives if not any(may_serve(tool, text) for tool in other_tools)]


def _can_join(first: Utterance, second: Utterance) -> bool:
    """Two calls of one tool must differ in their arguments."""
    if len(first.text) + len(second.text) > _MAX_JOINED_LENGTH:
        return False
    if set(first.tool_names).isdisjoint(second.tool_names):
        return True
    first_values, second_values = ({mention.value for mention in utterance.mentions} for utterance in (first, second))
    return bool(first_values - second_values and second_values - first_values)


def _build_schema_task(source: str, tool: Tool, utterances: Sequence[Utterance], style: SchemaStyle) -> Task:
    definition = build_definition(tool, style)
    annotations = {"title": definition["name"], "description": definition["description"]}
    language = SchemaLanguage.from_schema(annotations | definition["parameters"])
    pairs = []
    for utterance in utterances:
        if len(utterance.tool_names) == 1:
            [arguments] = build_arguments(utterance, [tool])
            pairs.append((utterance.text, language.build_tree(rename_keys(arguments, style.format_parameter_name))))
    return Task(source, language, pairs, [])


def _build_task(source: str, tools: Sequence[Tool], utterances: Sequence[Utterance], style: SchemaStyle) -> Task:
    language = ToolsLanguage.from_tools([build_definition(tool, style) for tool in tools])
    tools_by_name = {tool.name: tool for tool in tools}
    pairs = []
    for text, utterance in {utterance.text: utterance for utterance in utterances}.items():
        arguments = build_arguments(utterance, [tools_by_name[name] for name in utterance.tool_names])
        calls = [
            {"name": style.format_tool_name(name), "arguments": rename_keys(values, style.format_parameter_name)}
            for name, values in zip(utterance.tool_names, arguments, strict=True)
        ]
        pairs.append((text, language.build_tree(calls)))
    return Task(source, language, pairs, [])
