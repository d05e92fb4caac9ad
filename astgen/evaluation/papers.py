"""Scores under the protocol of the papers on Python benchmarks, which reprint code with astor."""

import ast
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

lazy import astor

from astgen.encoding.tokens import decode_escapes
from astgen.evaluation.bleu import compute_corpus_bleu, compute_sentence_bleu
from astgen.evaluation.report import Outcome

_QUOTED_STRING = re.compile(r"""(['"])(.*?)(?<!\\)\1""")


def compute_paper_scores(outcomes: Sequence[Outcome], protocol: Mapping[str, Any]) -> dict[str, float]:
    """Exact match and BLEU. Empty if `protocol` defines no BLEU."""
    if "bleu" not in protocol:
        return {}
    matches, reprinted_codes = [], []
    with warnings.catch_warnings(action="ignore"):
        for outcome in outcomes:
            module = _parse_module(outcome.produced)
            reprinted_codes.append(_reprint_module(module) if module else outcome.produced)
            request = str(outcome.text) if protocol.get("placeholders") else ""
            matches.append(outcome.produced == outcome.expected or _is_match(module, outcome.expected, request))
    compute_bleu = compute_sentence_bleu if protocol["bleu"] == "sentence" else compute_corpus_bleu
    references = [outcome.expected for outcome in outcomes]
    return {"exact": 100 * fmean(matches), "bleu": compute_bleu(reprinted_codes, references)}


def _parse_module(code: str) -> ast.Module | None:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(code)
    return None


def _reprint_module(module: ast.Module) -> str:
    try:
        return str(astor.to_source(module)).strip()
    except AttributeError:  # syntax that is newer than astor, or an f-string, for which it needs the removed `ast.Str`
        return ast.unparse(module)


def _is_match(module: ast.Module | None, reference: str, request: str) -> bool:
    """Compares syntax trees, which is comparing their reprints, but for newer syntax that astor would omit."""
    reference_module = _parse_module(reference)
    if module is None or reference_module is None:
        return False
    if ast.compare(module, reference_module):
        return True
    if not (placeholders := _build_placeholders(request)):
        return False
    for node in (*ast.walk(module), *ast.walk(reference_module)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = placeholders.get(node.value, node.value)
    return ast.compare(module, reference_module)


def _build_placeholders(request: str) -> dict[str, str]:
    """A string quoted in `request` is compared by its index there, whether or not its escapes were decoded."""
    placeholders: dict[str, str] = {}
    for index, (_, text) in enumerate(_QUOTED_STRING.findall(request)):
        for spelling in (text, decode_escapes(text)):
            placeholders.setdefault(spelling, f"_STR:{index}_")
    return placeholders
