import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

import astgen
from astgen import AstgenError
from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder
from astgen.training.neural.word_vectors import embed_words, find_whole_words

transformers = pytest.importorskip("transformers")

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "raise", "lift", "lower", "sink", "now"]


@pytest.fixture(scope="module")
def encoder_directory(tmp_path_factory):
    """A small BERT in which `lift` has the embedding of `raise`, and `sink` that of `lower`."""
    directory = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    bert = transformers.BertModel(transformers.BertConfig(vocab_size=len(WORDS), **sizes))
    table = bert.embeddings.word_embeddings.weight.data
    for synonym, word in (("lift", "raise"), ("sink", "lower")):
        table[WORDS.index(synonym)] = table[WORDS.index(word)]
    bert.save_pretrained(directory)
    (directory / "vocab.txt").write_text("\n".join(WORDS))
    return directory


def test_unseen_word_is_read_like_its_synonym(encoder_directory, tiny, tmp_path):
    (tmp_path / "direction.asdl").write_text("direction = Up | Down")
    rows = [
        (template.format(word), direction)
        for word, direction in (("raise", "Up"), ("lower", "Down"))
        for template in ("{}", "{} now")
    ]
    settings = {**tiny, "learning_rate": 0.01, "word_vectors": str(encoder_directory)}
    astgen.train(
        data=rows, grammar=tmp_path / "direction.asdl", out=tmp_path / "model", steps=60, settings=settings, quiet=True
    )
    answers = astgen.load(tmp_path / "model").generate_batch(["lift now", "sink now", "lift", "sink"])
    assert [best.code for best in answers] == ["Up", "Down"] * 2


def test_directory_without_a_model_is_rejected(tmp_path):
    with pytest.raises(AstgenError, match="cannot load the pretrained encoder"):
        astgen.train(data=[("a", "a")], language="python", out=tmp_path / "a", settings={"word_vectors": str(tmp_path)})


def create_tokenizer(model, pre_tokenizer):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizer
    return tokenizer


def create_bpe(subwords, **options):
    """Returns a BPE model with merges that build each of `subwords`, a sequence of symbols, from left to right."""
    merges = [("".join(symbols[:end]), symbols[end]) for symbols in subwords for end in range(1, len(symbols))]
    vocabulary = dict.fromkeys(["a", "a</w>", *(symbol for symbols in subwords for symbol in symbols)])
    vocabulary |= dict.fromkeys(left + right for left, right in merges)
    return models.BPE({text: index for index, text in enumerate(vocabulary)}, merges, **options)


def create_wordpiece_tokenizer():
    vocabulary = {text: index for index, text in enumerate(["[UNK]", "a", "##ing", "sum", "[unused0]", "add"])}
    return create_tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"), pre_tokenizers.BertPreTokenizer())


def create_byte_level_tokenizer():
    return create_tokenizer(
        create_bpe(["ing", "Ġsum", "Ġadd", "ĠBob"]), pre_tokenizers.ByteLevel(add_prefix_space=False)
    )


def create_sentencepiece_tokenizer():
    subwords = ["<unk>", "▁", "▁a", "ing", "▁sum", "▁Bobby", "▁add"]
    return create_tokenizer(models.Unigram([(text, -1.0) for text in subwords], 0), pre_tokenizers.Metaspace())


def create_suffix_tokenizer():
    model = create_bpe(["pre", ["s", "u", "m</w>"], ["a", "d", "d</w>"]], end_of_word_suffix="</w>")
    return create_tokenizer(model, pre_tokenizers.Whitespace())


TOKENIZER_FACTORIES = [
    create_wordpiece_tokenizer,
    create_byte_level_tokenizer,
    create_sentencepiece_tokenizer,
    create_suffix_tokenizer,
]


@pytest.mark.parametrize("factory", TOKENIZER_FACTORIES)
def test_only_whole_words_are_added(factory):
    assert list(find_whole_words(factory())) == ["sum", "add"]


@pytest.mark.parametrize("factory", TOKENIZER_FACTORIES)
def test_word_is_embedded_as_its_whole_word_subword(factory, encoder_directory):
    tokenizer = factory()
    network = PretrainedEncoder.load_pretrained(str(encoder_directory)).network
    network.resize_token_embeddings(tokenizer.get_vocab_size(), mean_resizing=False)
    subword_id = tokenizer.encode("a sum").ids[-1]
    expected = network(torch.tensor([[subword_id]])).last_hidden_state[0, 0]
    vectors = embed_words(PretrainedEncoder(network, tokenizer.to_str()), ["sum", "add_sum"])
    torch.testing.assert_close(vectors[0], expected)
