"""`astgen generate`."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import batched, chain, count, repeat
from os import environ
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Context, Exit, Option

import astgen
from astgen.cli.context_options import ContextFile, Tables, read_context_options
from astgen.cli.flags import show_flags
from astgen.cli.options import AsJson, Beam, Device, MinConfidence, Precision, TextColumn, Tools
from astgen.errors import AstgenError
lazy from astgen.data.inputs import Entry, read_request_batches
lazy from astgen.model.contexts import bind_context
lazy from astgen.nn.torch_backend.ranks import Ranks, join_process_group

_SHARD_SIZE = 4_096  # requests that each torchrun process answers before the answers are gathered


class _Output(NamedTuple):
    stdout: str
    stderr: str = ""
    failed: bool = False


def generate(
    context: Context,
    text: Annotated[str | None, Argument(help="The request.")] = None,
    model: Annotated[
        str | None,
        Option(metavar="NAME|DIR", help="A bundled model or a model directory.  [default: python, or tools]"),
    ] = None,
    input_file: Annotated[
        str | None,
        Option("--input", metavar="FILE", help="One request per line, a table, a spreadsheet or JSON; - reads stdin."),
    ] = None,
    text_column: TextColumn = "text",
    context_file: ContextFile = None,
    tables: Tables = None,
    tools: Tools = None,
    beam: Beam = 5,
    top: Annotated[int, Option(min=1, metavar="N", help="Candidates to print.")] = 1,
    as_json: AsJson = False,
    imports: Annotated[bool, Option("--imports", help="Print the imports that the code needs before it.")] = False,
    min_confidence: MinConfidence = None,
    unsure_below: Annotated[
        float, Option(min=0, max=1, metavar="P", help="Print a note for an answer whose confidence is lower.")
    ] = 0.5,
    temperature: Annotated[float | None, Option(help="Draw --top samples instead of searching.")] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32, help="The random seed for sampling.")] = None,
    max_steps: Annotated[int | None, Option(min=1, metavar="N", help="The maximum number of actions per tree.")] = None,
    device: Device = "cpu",
    precision: Precision = "float32",
) -> None:
    """Turn requests into code."""
    if (text is None) == (input_file is None):
        raise AstgenError("give either a request or --input FILE")
    scope = read_context_options(context_file, tables)
    with _join_torchrun(device) as ranks:
        rank, world_size = (ranks.rank, ranks.size) if ranks else (0, 1)
        if world_size > 1 and input_file == "-":
            raise AstgenError(f"{world_size} processes cannot share standard input; give --input a file")
        model_name = model or ("python" if tools is None else "tools")
        loaded_model = astgen.load(model_name, str(ranks.device) if ranks else device, precision)
        if tools is not None:
            loaded_model = loaded_model.with_tools(tools)
        seeds = repeat(None) if seed is None else count(seed + rank, world_size)

        def answer_batch(entries: Sequence[Entry]) -> Iterator[_Output]:
            has_components = bool(loaded_model.components)
            texts = [
                "" if entry.error else bind_context(entry.request, entry.context or scope, has_components)
                for entry in entries
            ]
            if temperature is None:
                results = loaded_model.stream(texts, beam, top, max_steps=max_steps, min_confidence=min_confidence)
            else:
                results = loaded_model.stream_samples(texts, top, temperature, next(seeds), max_steps=max_steps)
            for entry, result in zip(entries, results, strict=True):
                if not isinstance(result, list):
                    error = show_flags(entry.error or result.error, context.command.params)
                    yield _format_error(entry, error, result, as_json)
                elif temperature is None:
                    warning = loaded_model.find_decline_reason(result[0], min_confidence)
                    yield _format_answer(entry, result, as_json, imports, unsure_below, warning)
                else:
                    yield _format_answer(entry, result, as_json, imports, 0.0, None)

        batches: Iterable[Sequence[Entry]]
        if input_file is None:
            batches = [[Entry("", str(text))]]
        else:
            names = [name for component in loaded_model.components for name in (component.name, *component.aliases)]
            batches = read_request_batches(input_file, text_column, names)
            if temperature is not None and seed is not None and not Path(input_file).is_file():
                # A pipe's batches depend on timing, and seeded samples must not.
                batches = ([entry] for entry in chain.from_iterable(batches))
        if ranks and world_size > 1:
            failed = _write_outputs(_answer_shards(answer_batch, batches, ranks))
        else:
            failed = _write_outputs(map(answer_batch, batches))
    if failed:
        raise Exit(1)


def _join_torchrun(device: str | None) -> AbstractContextManager[Ranks | None]:
    """Joins the process group under torchrun. Otherwise torch is not imported."""
    return join_process_group(device) if "TORCHELASTIC_RUN_ID" in environ else nullcontext()


def _write_outputs(batches: Iterable[Iterable[_Output]]) -> bool:
    """Flushes after each batch, since reading the next may block. Returns whether any request failed."""
    failed = False
    for outputs in batches:
        for output in outputs:
            sys.stdout.write(output.stdout)
            if output.stderr:
                sys.stdout.flush()  # a note must follow its answer when both streams go to one file
                sys.stderr.write(output.stderr)
            failed |= output.failed
        sys.stdout.flush()
    return failed


def _format_error(entry: Entry, error: str, refusal: astgen.Refusal, as_json: bool) -> _Output:
    """A request from a file gets a line on standard output, so that answers stay aligned with requests."""
    fields: dict[str, object] = {"text": entry.request, "candidates": [], "error": error}
    if refusal.declined:
        fields["declined"], fields["confidence"] = refusal.declined, refusal.confidence
        fields["declined_candidates"] = list(map(_serialize_candidate, refusal.candidates))
    line = json.dumps(fields, default=str) if as_json else ""
    return _Output(f"{line}\n" if line or entry.origin else "", _format_message("error", entry, error), failed=True)


def _serialize_candidate(candidate: astgen.Candidate) -> dict[str, object]:
    return {
        "code": candidate.code,
        "score": candidate.score,
        "confidence": candidate.confidence,
        "closed_early": candidate.closed_early,
        "imports": candidate.imports,
        **({} if candidate.value is None else {"value": candidate.value}),
        **({} if candidate.skipped is None else {"skipped": candidate.skipped}),
    }


def _format_answer(
    entry: Entry,
    candidates: Sequence[astgen.Candidate],
    as_json: bool,
    imports: bool,
    unsure_below: float,
    warning: str | None,
) -> _Output:
    """`warning` is the reason for which a single answer would have been declined."""
    if as_json:
        serialized = list(map(_serialize_candidate, candidates))
        return _Output(json.dumps({"text": entry.request, "candidates": serialized}, default=str) + "\n")
    best, note = candidates[0], ""
    if any(candidate.closed_early for candidate in candidates):
        note = "the code was closed early and may lack its end"
    elif best.value == [] and not best.code:
        note = "no tool fits the request"
    elif warning:
        note = warning
    elif best.skipped:
        note = f"skipped {', '.join(best.skipped)} (confidence {best.confidence:.2f})"
    elif best.confidence < unsure_below:
        note = f"unsure of this answer (confidence {best.confidence:.2f})"
    lines = []
    for candidate in candidates:
        lines += [*candidate.imports, candidate.code] if imports else [candidate.code]
    return _Output("".join(f"{line}\n" for line in lines), note and _format_message("note", entry, note))


def _format_message(level: str, entry: Entry, message: str) -> str:
    return f"{level}: {entry.origin}: {message}\n" if entry.origin else f"{level}: {message}\n"


def _answer_shards(
    answer_batch: Callable[[Sequence[Entry]], Iterator[_Output]], batches: Iterable[Sequence[Entry]], ranks: Ranks
) -> Iterator[Iterable[_Output]]:
    """Each process reads the whole file and answers its shard. The leader yields all the answers, in order."""
    for entries in batched(chain.from_iterable(batches), _SHARD_SIZE * ranks.size, strict=False):
        local_outputs = json.dumps(list(answer_batch(entries[ranks.rank :: ranks.size])))
        shards = list(map(json.loads, ranks.gather_bytes(local_outputs.encode())))
        if ranks.is_leader:
            yield [_Output(*shards[index % ranks.size][index // ranks.size]) for index in range(len(entries))]
