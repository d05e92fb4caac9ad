"""A causal language model that reads a request as a comment, and code as the source text below it."""

import inspect
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from astgen.nn.batch import PAD, batch_by_length
from astgen.nn.torch_backend.pretrained import Pretrained, import_transformers, replace_surrogates

_SCORING_BATCH_SUBWORDS = 2_048
_GENERATION_BATCH_SUBWORDS = 8_192
_SPARE_SUBWORDS = 16


class Source(NamedTuple):
    """The subword ids of a prompt, the code and the end-of-sequence token."""

    ids: list[int]
    prompt_length: int  # the number of ids that belong to the prompt


class LanguageModel(Pretrained):
    """Scores code for a request, and proposes code."""

    role = "language model"
    inference_dtype = torch.float32

    def __init__(self, network: Any, tokenizer: str) -> None:
        super().__init__(network, tokenizer)
        eos_id = getattr(network.config.get_text_config(), "eos_token_id", None)
        if eos_id in (None, []):
            raise ValueError(f"its config has eos_token_id={eos_id}; an end-of-sequence token is required")
        self._eos_id = int(eos_id[0] if isinstance(eos_id, list) else eos_id)
        self._can_skip_logits = "logits_to_keep" in inspect.signature(network.forward).parameters
        # `generate` takes each unset option from here, so the checkpoint's sampling and penalty settings are dropped.
        generation_config = import_transformers(self.role).GenerationConfig
        network.generation_config = generation_config(eos_token_id=self._eos_id, pad_token_id=self._eos_id)

    @classmethod
    def _get_auto_class(cls, transformers: ModuleType, config: Any) -> Any:
        return transformers.AutoModelForCausalLM

    @torch.no_grad()
    def _check_architecture(self) -> None:
        """AutoModelForCausalLM also loads masked language models, which attend to the token that is scored."""
        ids = torch.tensor([[self._eos_id, 2, 3], [self._eos_id, 4, 5]])
        logits, other_logits = self.network(input_ids=ids, use_cache=False).logits[:, 0]
        if not torch.allclose(logits, other_logits, atol=1e-4, rtol=1e-4):
            raise ValueError(f"model_type='{self.network.config.model_type}' attends to later tokens, so is not causal")

    def _encode_text(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(replace_surrogates(text), add_special_tokens=False).ids)

    def _encode_prompt(self, request: str) -> list[int]:
        return [self._eos_id, *self._encode_text("".join(f"# {line}\n" for line in request.split("\n")))]

    def encode_source(self, request: str, code: str) -> Source:
        """Encodes `request` as a comment, followed by `code`."""
        prompt = self._encode_prompt(request)
        return Source([*prompt, *self._encode_text(code), self._eos_id], len(prompt))

    def forward(self, sources: Sequence[Source], dtype: torch.dtype) -> Tensor:
        """Returns [source]: the log-probability of each source's code and end-of-sequence token, given its prompt."""
        device = self.network.device
        ids = pad_sequence([torch.tensor(source.ids, device=device) for source in sources], batch_first=True)
        targets = [
            (row, position)
            for row, source in enumerate(sources)
            for position in range(source.prompt_length, len(source.ids))
        ]
        rows, positions = torch.tensor(targets, device=device).unbind(1)
        # The network's `forward` applies any logit scaling or soft-capping. The shortest prompt needs no logits.
        length = ids.shape[1]
        options = (
            {"logits_to_keep": length - min(source.prompt_length for source in sources)}
            if self._can_skip_logits
            else {}
        )
        with self.autocast_to(dtype):
            logits = self.network(input_ids=ids[:, :-1], use_cache=False, **options).logits
        # The last logits predict position `length - 1`, so negative indices hold however many were skipped.
        losses = F.cross_entropy(logits[rows, positions - length].float(), ids[rows, positions], reduction="none")
        return losses.new_zeros(len(sources)).index_add(0, rows, -losses)

    def score_code(self, requests: Sequence[str], codes: Sequence[str]) -> list[float | None]:
        """Returns each code's log-probability given its request, or None if the two exceed `max_subwords`."""
        sources = list(map(self.encode_source, requests, codes, strict=True))
        fitting_sources = [source for source in sources if len(source.ids) <= self.max_subwords]
        scores = iter(self.compute_scores(fitting_sources, self.inference_dtype))
        return [next(scores) if len(source.ids) <= self.max_subwords else None for source in sources]

    def propose_code(self, requests: Sequence[str], drafts: Sequence[str], beam: int) -> list[list[str]]:
        """Returns up to `beam` texts for each request, each at most about twice as long as the request's draft."""
        max_lengths = [2 * (len(self._encode_text(draft)) + 1) + _SPARE_SUBWORDS for draft in drafts]
        return self.generate_proposals(requests, beam, max_lengths, self.inference_dtype)

    @torch.no_grad()
    def compute_scores(self, sources: Sequence[Source], dtype: torch.dtype) -> list[float]:
        """Returns the result of `forward` for any number of `sources`, computed in batches of similar length."""
        scores = [0.0] * len(sources)
        for batch in batch_by_length([len(source.ids) for source in sources], _SCORING_BATCH_SUBWORDS):
            for index, score in zip(batch, self([sources[index] for index in batch], dtype).tolist(), strict=True):
                scores[index] = score
        return scores

    @torch.no_grad()
    def generate_proposals(
        self, requests: Sequence[str], beam: int, max_lengths: Sequence[int], dtype: torch.dtype
    ) -> list[list[str]]:
        """Generates code by deterministic beam search.

        Args:
            requests: The requests' texts.
            beam: The beam size, which is also the maximum number of texts for a request.
            max_lengths: For each request, the maximum number of subwords to generate.
            dtype: The precision of the computation.

        Returns:
            For each request, the texts that ended within its maximum length.
        """
        prompts = list(map(self._encode_prompt, requests))
        lengths = [
            min(len(prompt) + limit, self.max_subwords) for prompt, limit in zip(prompts, max_lengths, strict=True)
        ]
        options = {"num_beams": beam, "num_return_sequences": beam, "early_stopping": True} if beam > 1 else {}
        texts: list[list[str]] = [[] for _ in requests]
        for batch in batch_by_length(lengths, _GENERATION_BATCH_SUBWORDS // beam):
            prompt_length = max(len(prompts[index]) for index in batch)
            max_new_tokens = min(max(max_lengths[index] for index in batch), self.max_subwords - prompt_length)
            if max_new_tokens < 1:
                continue
            batch_prompts = [torch.tensor(prompts[index], device=self.network.device) for index in batch]
            ids = pad_sequence(batch_prompts, batch_first=True, padding_value=PAD, padding_side="left")
            with self.autocast_to(dtype):
                generated = self.network.generate(
                    ids.clamp(min=0), attention_mask=(ids != PAD).long(), max_new_tokens=max_new_tokens, **options
                )
            for row, new_ids in enumerate(generated[:, prompt_length:].tolist()):
                index = batch[row // beam]
                if self._eos_id in new_ids[: max_lengths[index]]:
                    texts[index].append(self.tokenizer.decode(new_ids[: new_ids.index(self._eos_id)]))
        return texts
