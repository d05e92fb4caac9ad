"""The decoders, by the name that the `decoder` setting takes."""

from astgen.nn.decoders.asn import AsnDecoder
from astgen.nn.decoders.base import Decoder
from astgen.nn.decoders.lstm import LstmDecoder
from astgen.nn.decoders.transformer import TransformerDecoder

DECODERS: dict[str, type[Decoder]] = {
    "transformer": TransformerDecoder,
    "asn": AsnDecoder,
    "lstm": LstmDecoder,
    "seq2seq": LstmDecoder,
}
