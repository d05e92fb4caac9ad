"""Runs a batch of requests through a model. An error in one request does not affect the others."""

import json
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from astgen.context.reader import read_json_context
from astgen.encoding.components import Request
from astgen.errors import AstgenError, ModelError, RequestError
from astgen.model.base import Model
from astgen.model.candidate import Candidates, Refusal
from astgen.model.contexts import bind_context
from astgen.web.catalog import ServedModel
from astgen.web.explanation import build_explanation
from astgen.web.geography import GeographyEvaluator
from astgen.web.messages import (
    Candidate,
    ErrorResponse,
    ExplainRequest,
    ExplainResponse,
    GenerateRequest,
    GenerateResponse,
)

_logger = logging.getLogger(__name__)
_OPTIONAL_CANDIDATE_FIELDS = frozenset({"value", "answer", "answer_error"})


def _get_fields(message: object) -> dict[str, Any]:
    fields = vars(message)
    if isinstance(message, Candidate):
        return {
            key: value for key, value in fields.items() if value is not None or key not in _OPTIONAL_CANDIDATE_FIELDS
        }
    return fields


# ASCII output: an escape in a quoted string can put a lone surrogate in a tree, which UTF-8 cannot encode.
_encode_json = json.JSONEncoder(default=_get_fields).encode


class EncodedResponse(NamedTuple):
    """An HTTP status and a JSON body."""

    status: int
    body: str

    @classmethod
    def from_content(cls, content: object, status: int = 200) -> Self:
        return cls(status, _encode_json(content))


INTERNAL_ERROR = EncodedResponse.from_content(
    ErrorResponse("the model failed on this request; the server's log has the cause"), 500
)


def run_batch(served_model: ServedModel, requests: Sequence[GenerateRequest]) -> list[EncodedResponse]:
    """Returns one response per request. All `requests` must have the same `beam`, `top` and `tools`."""
    try:
        model = served_model.select_model(requests[0].tools_json)
    except Exception as error:
        return [_encode_error(error)] * len(requests)
    try:
        texts = [_bind_request(model, request) for request in requests]
        results = list(model.stream(texts, requests[0].beam, requests[0].top, min_confidence=0))
    except Exception as error:
        if len(requests) == 1:
            return [_encode_error(error)]
        # Retry the requests separately, so that only the one that raises gets an error.
        return [response for request in requests for response in run_batch(served_model, [request])]
    responses = []
    for request, result in zip(requests, results, strict=True):
        try:
            responses.append(EncodedResponse.from_content(_build_response(served_model, model, request, result)))
        except Exception as error:
            responses.append(_encode_error(error))
    return responses


def _bind_request(model: Model, request: GenerateRequest) -> Request:
    context = None if request.context is None else read_json_context(request.context)
    return bind_context(request.text, context, bool(model.components))


def _build_response(
    served_model: ServedModel, model: Model, request: GenerateRequest, result: Candidates | Refusal
) -> GenerateResponse:
    model_name = served_model.name
    if request.top == 1:
        result = model.apply_threshold(result, request.min_confidence)
    if isinstance(result, Refusal):
        if result.declined is None:
            raise RequestError(result.error)
        response_type = ExplainResponse if isinstance(request, ExplainRequest) else GenerateResponse
        return response_type(model_name, [], result.declined, result.confidence, _convert_candidates(result.candidates))
    candidates, confidence = _convert_candidates(result), result[0].confidence
    if request.tools is None and served_model.evaluator:
        _add_answers(candidates, served_model.evaluator)
    warning = model.find_decline_reason(result[0], request.min_confidence)
    if not isinstance(request, ExplainRequest):
        return GenerateResponse(model_name, candidates, confidence=confidence, warning=warning)
    if request.candidate >= len(result):
        raise RequestError(f"candidate: must be less than the candidate count {len(result)}, got {request.candidate}")
    explanation = build_explanation(model, _bind_request(model, request), result[request.candidate])
    return ExplainResponse(model_name, candidates, confidence=confidence, warning=warning, explanation=explanation)


def _convert_candidates(candidates: Candidates) -> list[Candidate]:
    return [
        Candidate(
            candidate.code,
            candidate.score,
            candidate.confidence,
            candidate.closed_early,
            candidate.imports,
            candidate.value,
        )
        for candidate in candidates
    ]


def _add_answers(candidates: Sequence[Candidate], evaluator: GeographyEvaluator) -> None:
    for candidate in candidates:
        try:
            candidate.answer = evaluator.compute_answer(candidate.code)
        except AstgenError as error:
            candidate.answer_error = str(error)


def _encode_error(error: Exception) -> EncodedResponse:
    """Sends the message of a client's error. Any other is logged and not sent, since it may contain server paths."""
    if isinstance(error, AstgenError) and not isinstance(error, ModelError):
        return EncodedResponse.from_content(ErrorResponse(str(error)), 422)
    _logger.error("a request failed", exc_info=error)
    return INTERNAL_ERROR
