"""Word vectors from a pretrained encoder, so that a word absent from the training pairs is read like similar words.

The vectors stay fixed, and the network learns a correction for each word of the pairs. A saved model stores the sums,
and needs no pretrained model.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import batched, islice

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
lazy from tokenizers import Tokenizer

from astgen.encoding.vocabulary import Vocabulary
from astgen.nn.backend import HostArray
from astgen.nn.batch import PAD
from astgen.nn.torch_backend.pretrained import replace_surrogates
from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder

_MAX_ADDED_WORDS = 8_000
_MAX_SUBWORDS_PER_WORD = 8
_COORDINATE_STD = 0.25  # approximately that of a trained embedding
_BATCH_SIZE = 512
_WORD = re.compile("[a-z]{3,}")


class WordVectors:
    """A fixed embedding table for the words of the training pairs and the encoder's most frequent words."""

    def __init__(self, name: str, vocabulary: Vocabulary, width: int) -> None:
        """Computes the vectors.

        Args:
            name: The encoder's Hugging Face model name, or its directory.
            vocabulary: That of the training pairs. The attribute `vocabulary` extends it.
            width: The network's width.

        Raises:
            ModelError: The encoder cannot be loaded.
        """
        encoder = PretrainedEncoder.load_pretrained(name)
        added_words = islice(find_whole_words(encoder.tokenizer), _MAX_ADDED_WORDS)
        words = list(dict.fromkeys([*vocabulary.words, *added_words]))
        vectors = _reduce_dimensions(embed_words(encoder, words), width)
        self.vocabulary = Vocabulary(
            vocabulary.language, vocabulary.tokenizer, words, vocabulary.pieces, vocabulary.subword_encoder
        )
        self._table = vectors.new_zeros(self.vocabulary.features.size, width)
        self._table[-len(words) :] = vectors

    def get_table(self, training_vocabulary: Vocabulary) -> Tensor:
        return self._table[: training_vocabulary.features.size]

    def add_corrections(self, corrections: HostArray) -> HostArray:
        """The token embeddings of `self.vocabulary`. An added word gets the correction of the unknown word."""
        added_corrections = corrections[:1].repeat(len(self._table) - len(corrections), 0)
        return np.add(self._table.numpy(), np.concatenate([corrections, added_corrections]))


def find_whole_words(tokenizer: Tokenizer) -> Iterator[str]:
    """Yields the lowercase words that are one subword of `tokenizer`, by id, which approximates descending frequency.

    Tokenizers mark word boundaries differently (`##ing`, `Ġsort`, `▁sort`, `sort</w>`), so no marker is interpreted:
    a subword is a whole word if its letters, after a space, are encoded as that subword alone.
    """
    subword_ids = tokenizer.get_vocab()
    prefix_ids = tokenizer.encode("a", add_special_tokens=False).ids
    for subword in sorted(subword_ids, key=subword_ids.__getitem__):
        if match := _WORD.search(subword):
            ids = tokenizer.encode(f"a {match[0]}", add_special_tokens=False).ids
            if ids == [*prefix_ids, subword_ids[subword]] and match[0] != "unk":  # `<unk>` may encode any word
                yield match[0]


@torch.no_grad()
def embed_words(encoder: PretrainedEncoder, words: Sequence[str]) -> Tensor:
    """Returns [word, encoder width]: the mean state of each word's subwords when the word is encoded alone."""
    tokenizer = Tokenizer.from_str(encoder.tokenizer.to_str())
    tokenizer.enable_truncation(_MAX_SUBWORDS_PER_WORD)
    vectors = []
    for batch in batched(words, _BATCH_SIZE, strict=False):
        # Without a leading space, a byte-level tokenizer such as RoBERTa's splits a word into word-internal subwords.
        texts = [" " + replace_surrogates(word).replace("_", " ") for word in batch]
        sequences = [torch.tensor(encoding.ids, dtype=torch.long) for encoding in tokenizer.encode_batch(texts)]
        ids = pad_sequence(sequences, batch_first=True, padding_value=PAD)
        mask = (ids != PAD)[..., None]
        vectors.append((encoder.encode_ids(ids) * mask).sum(1) / mask.sum(1).clamp(min=1))
    return torch.cat(vectors)


def _reduce_dimensions(vectors: Tensor, width: int) -> Tensor:
    """Projects `vectors` onto their first `width` principal components, and gives every row the same norm."""
    centered = vectors - vectors.mean(0)
    components = torch.linalg.svd(centered, full_matrices=False).Vh[:width]
    reduced = F.normalize(centered @ components.T) * _COORDINATE_STD * width**0.5
    return F.pad(reduced, (0, width - len(components)))
