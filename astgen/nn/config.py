"""The architecture and sizes of a network."""

from dataclasses import dataclass
from typing import Literal

from astgen.errors import AstgenError
from astgen.settings import Fraction, PositiveInt

EncoderName = Literal["transformer", "lstm"]
DecoderName = Literal["transformer", "asn", "lstm", "seq2seq", "guided"]


@dataclass(frozen=True)
class NetworkConfig:
    encoder: EncoderName = "transformer"
    decoder: DecoderName = "transformer"
    width: PositiveInt = 192
    heads: PositiveInt = 4
    expansion: PositiveInt = 2  # the feed-forward layers' hidden size, as a multiple of `width`
    encoder_layers: PositiveInt = 2
    decoder_layers: PositiveInt = 2
    pointer_width: PositiveInt = 64
    dropout: Fraction = 0.1
    word_dropout: Fraction = 0.1

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise AstgenError(f"heads={self.heads} must divide width={self.width}")
        if self.width // self.heads % 2:
            raise AstgenError(f"width={self.width} must be an even multiple of heads={self.heads}")
