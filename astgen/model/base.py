"""The interface of every kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from astgen.encoding.components import Component, Request
from astgen.errors import ModelError, RequestError
from astgen.languages import Language
from astgen.languages import language as create_language
from astgen.model.candidate import Batch, Candidate, Candidates, Refusal
from astgen.model.contexts import ContextArgument, answer_valid_requests, bind_context, bind_contexts
from astgen.model.limits import DEFAULT_BEAM, check_min_confidence, check_search_limits
lazy from astgen.model.derivation import Derivation
lazy from astgen.serialization.transaction import lock_directory, require_empty
lazy from astgen.views.history import History

_WINDOW_SIZE = 4_096  # candidates that are searched for together


class Model(ABC):
    """A trained parser.

    A request is text or, for a model with `components`, a mapping from their names to values.

    Attributes:
        language: The language that the model writes.
        history: The loss and the validation scores, on the model that `train` returns. It is not saved.
    """

    language: Language
    history: History | None = None

    @property
    def min_confidence(self) -> float:
        """The saved threshold: by default, an answer with a lower confidence is declined."""
        return 0.0

    @property
    def can_decline(self) -> bool:
        """Whether the model declines requests that are out of scope or doubtful."""
        return True

    @property
    def components(self) -> Sequence[Component]:
        """The named parts of a structured request."""
        return ()

    @abstractmethod
    def check(self, text: Request) -> None:
        """Validates the request `text` without answering it.

        Raises:
            RequestError: `text` is empty, too long or malformed.
        """

    @abstractmethod
    def _answer(self, texts: list[Request], beam: int, top: int, max_steps: int | None) -> list[Candidates | Refusal]:
        """Between one and `top` candidates for each text, or the reason that there is none."""

    @abstractmethod
    def write(self, directory: Path) -> None:
        """Replaces any model in `directory`, which the caller has locked."""

    def generate(
        self,
        text: Request,
        beam: int = DEFAULT_BEAM,
        *,
        max_steps: int | None = None,
        min_confidence: float | None = None,
        context: ContextArgument = None,
    ) -> Candidate:
        """Returns the best candidate for a request, unless the request is ambiguous, out of scope or very doubtful.

        Args:
            text: The request.
            beam: The width of the search.
            max_steps: The maximum number of actions in a tree. By default, the model's own.
            min_confidence: An answer with a lower confidence is declined. By default, the model's own threshold.
                With 0, ambiguous and out-of-scope requests are answered too.
            context: The names in scope: a mapping from names to objects or descriptions, as for `read_context`.

        Raises:
            RequestError: `text` is empty, too long or malformed, or the model declines it. The error's `refusal` has
                the reason and the declined candidate.
            AstgenError: `beam`, `max_steps` or `min_confidence` exceeds a limit.
        """
        request = self._bind_context(text, context)
        return _unwrap_result(self.stream([request], beam, max_steps=max_steps, min_confidence=min_confidence))[0]

    def candidates(
        self,
        text: Request,
        beam: int = DEFAULT_BEAM,
        top: int | None = None,
        *,
        max_steps: int | None = None,
        context: ContextArgument = None,
    ) -> Candidates:
        """Returns between one and `top` different candidates, best first, however low their confidence is.

        Args:
            text: The request.
            beam: The width of the search. It is raised to `top` if that is larger.
            top: The maximum number of candidates. By default, `beam`.
            max_steps: The maximum number of actions in a tree. By default, the model's own.
            context: The names in scope: a mapping from names to objects or descriptions, as for `read_context`.

        Raises:
            RequestError: `text` is empty, too long or malformed.
            AstgenError: `beam`, `top` or `max_steps` exceeds a limit.
        """
        request, top = self._bind_context(text, context), beam if top is None else top
        return _unwrap_result(self.stream([request], beam, top, max_steps=max_steps, min_confidence=0))

    def generate_batch(
        self,
        texts: Iterable[Request],
        beam: int = DEFAULT_BEAM,
        *,
        max_steps: int | None = None,
        min_confidence: float | None = None,
        contexts: Iterable[ContextArgument] | None = None,
    ) -> Batch:
        """Returns the best candidate for each request, in order, or a `Refusal` where `generate` would raise.

        Args:
            texts: The requests.
            beam: The width of the search.
            max_steps: The maximum number of actions in a tree. By default, the model's own.
            min_confidence: An answer with a lower confidence is declined. By default, the model's own threshold.
                With 0, ambiguous and out-of-scope requests are answered too.
            contexts: One `context` or None for each request. An invalid one gives its request a `Refusal`.

        Raises:
            AstgenError: `texts` is a single request, or `beam`, `max_steps` or `min_confidence` exceeds a limit.
        """
        requests = [*window for window in split_into_windows(texts, 1)]
        answers = self.stream(requests, beam, max_steps=max_steps, min_confidence=min_confidence, contexts=contexts)
        results = zip(requests, answers, strict=True)
        return Batch(
            replace(result, request=str(text)) if isinstance(result, Refusal) else result[0] for text, result in results
        )

    def stream(
        self,
        texts: Iterable[Request],
        beam: int = DEFAULT_BEAM,
        top: int = 1,
        *,
        max_steps: int | None = None,
        min_confidence: float | None = None,
        contexts: Iterable[ContextArgument] | None = None,
    ) -> Iterator[Candidates | Refusal]:
        """Yields the candidates or a `Refusal` for each request, in order and in constant memory.

        Args:
            texts: The requests.
            beam: The width of the search. It is raised to `top` if that is larger.
            top: The maximum number of candidates for a request. With 2 or more, no candidate is declined.
            max_steps: The maximum number of actions in a tree. By default, the model's own.
            min_confidence: An answer with a lower confidence is declined. By default, the model's own threshold.
                With 0, ambiguous and out-of-scope requests are answered too.
            contexts: One `context` or None for each request. An invalid one gives its request a `Refusal`.

        Raises:
            AstgenError: `texts` is a single request, or `beam`, `top`, `max_steps` or `min_confidence` exceeds a limit.
        """
        check_search_limits(beam, top, max_steps)
        check_min_confidence(min_confidence)
        _require_request_list(texts)
        requests = texts if contexts is None else bind_contexts(texts, contexts, bool(self.components))
        answer = partial(self._answer, beam=max(beam, top), top=top, max_steps=max_steps)
        results = (*answer_valid_requests(window, answer) for window in split_into_windows(requests, top))
        return results if top > 1 else (self.apply_threshold(result, min_confidence) for result in results)

    def apply_threshold(
        self, result: Candidates | Refusal, min_confidence: float | None = None
    ) -> Candidates | Refusal:
        """Returns `result`, or a `Refusal` if `generate` would decline its best candidate at `min_confidence`."""
        if isinstance(result, Refusal):
            return result
        reason = self.find_decline_reason(result[0], min_confidence)
        return result if reason is None else Refusal.from_decline_reason(reason, result)

    def find_decline_reason(self, candidate: Candidate, min_confidence: float | None = None) -> str | None:
        """Returns the reason for which `generate` would decline `candidate`, or None if it would not.

        Args:
            candidate: The best candidate for a request.
            min_confidence: As in `generate`.
        """
        if min_confidence == 0:
            return None
        if candidate.objection:
            return candidate.objection
        threshold = self.min_confidence if min_confidence is None else min_confidence
        if candidate.confidence >= threshold:
            return None
        summary = f"the best answer has confidence {candidate.confidence:.2g}, below {threshold:g}"
        return "; ".join([summary, *candidate.doubts])

    def sample(
        self,
        text: Request,
        n: int = 1,
        temperature: float = 1.0,
        seed: int | None = None,
        *,
        max_steps: int | None = None,
        context: ContextArgument = None,
    ) -> Candidates:
        """Returns independent samples. Their scores are the model's own, whatever the temperature.

        Args:
            text: The request.
            n: The number of samples.
            temperature: Divides each action's log-probability.
            seed: Makes the samples repeatable.
            max_steps: The maximum number of actions in a tree. By default, the model's own.
            context: The names in scope: a mapping from names to objects or descriptions, as for `read_context`.

        Raises:
            RequestError: `text` is empty, too long or malformed.
            ModelError: The model is a CCG.
            AstgenError: `n`, `temperature` or `max_steps` is out of range.
        """
        request = self._bind_context(text, context)
        return _unwrap_result(self.stream_samples([request], n, temperature, seed, max_steps=max_steps))

    def stream_samples(
        self, texts: Iterable[Request], n: int, temperature: float, seed: int | None, *, max_steps: int | None = None
    ) -> Iterator[Candidates | Refusal]:
        """Yields the result of `sample`, or a `Refusal`, for each of `texts`.

        `n`, `temperature`, `seed` and `max_steps` are as in `sample`.
        """
        raise ModelError(f"only a neural model can sample, and this is {self!r}")

    def begin(self, text: Request, *, context: ContextArgument = None) -> Derivation:
        """Returns an empty derivation for the request `text`, to be extended with its `apply`.

        Args:
            text: The request.
            context: The names in scope: a mapping from names to objects or descriptions, as for `read_context`.

        Raises:
            RequestError: `text` is empty, too long or malformed.
            ModelError: The model is a CCG.
        """
        raise ModelError(f"only a neural model chooses actions one at a time, and this is {self!r}")

    def explain(
        self, text: Request, code: str | Candidate | None = None, *, context: ContextArgument = None
    ) -> Derivation:
        """Returns a complete derivation, with each action's probability and attention.

        Args:
            text: The request.
            code: The text or the candidate to derive. By default, the best candidate.
            context: The names in scope: a mapping from names to objects or descriptions, as for `read_context`.

        Raises:
            RequestError: `text` is empty, too long or malformed.
            CodeError: `code` is not in the language, or has a character that the model cannot write.
        """
        request = self._bind_context(text, context)
        return self.begin(request).derive_code(self.candidates(request, top=1)[0] if code is None else code)

    def score(self, text: Request, code: str, *, context: ContextArgument = None) -> float:
        """Returns the natural logarithm of the probability of the shortest derivation of `code`, given `text`.

        Args:
            text: The request.
            code: The text to score.
            context: The names in scope: a mapping from names to objects or descriptions, as for `read_context`.

        Raises:
            RequestError: `text` is empty, too long or malformed.
            CodeError: `code` is not in the language, or has a character that the model cannot write.
        """
        return self.explain(text, code, context=context).score

    def with_tools(self, tools: Any) -> Model:
        """Returns a model that answers with calls of `tools`. It needs no training, and encodes the tools once.

        Args:
            tools: Functions, Pydantic models, dataclasses and tool definitions in OpenAI's, Anthropic's or MCP's form,
                or the path of a JSON file of definitions.

        Raises:
            ModelError: The model is neither `tools` nor fine-tuned from it.
            AstgenError: A tool is invalid, or has a keyword that cannot be enforced.
        """
        return self.with_language(create_language(tools=tools))

    def with_language(self, language: Language) -> Model:
        """Returns a model that writes `language`, such as that of a schema, by reading its names and descriptions.

        Raises:
            ModelError: The model is neither `tools` nor fine-tuned from it.
        """
        raise ModelError(f"only `tools` and the models that are fine-tuned from it read a new grammar, not {self!r}")

    def _bind_context(self, text: Request, context: ContextArgument) -> Request:
        return bind_context(text, context, bool(self.components))

    def save(self, folder: str | Path) -> None:
        """Saves the model.

        Args:
            folder: A directory that is new or empty.

        Raises:
            ModelError: `folder` is not empty, or another process is writing to it.
        """
        directory = Path(folder)
        with lock_directory(directory):
            require_empty(directory)
            self.write(directory)


def split_into_windows[T](texts: Iterable[T], candidate_count: int) -> Iterator[list[T]]:
    """Lists of requests that are answered together, with `candidate_count` candidates each."""
    _require_request_list(texts)
    return map(list, batched(texts, max(_WINDOW_SIZE // candidate_count, 1), strict=False))


def _require_request_list(texts: object) -> None:
    if isinstance(texts, str | Mapping):
        raise RequestError(f"`texts=` must be a list of requests, not a {type(texts).__name__}; for one, call generate")


def _unwrap_result(results: Iterator[Candidates | Refusal]) -> Candidates:
    result = next(results)
    if isinstance(result, Refusal):
        error = RequestError(result.error)
        error.refusal = result
        raise error
    return result
