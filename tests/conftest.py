import json
import os
import subprocess
import sys

import pytest
from hypothesis import settings

import astgen
from astgen.cli import main

if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"  # the workers have a core each

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

TINY = {"width": 32, "heads": 2, "encoder_layers": 1, "decoder_layers": 1, "pointer_width": 16, "precision": "float32"}
NAMES = ["alpha", "total", "row", "queue", "width", "cursor", "buffer", "node", "price", "label", "cache", "path"]
TEMPLATES = [
    ("call {0} with {1}", "{0}({1})"),
    ("set {0} to {2}", "{0} = {2}"),
    ('set {0} to "{1} here"', "{0} = '{1} here'"),
    ("append {0} to {1}", "{1}.append({0})"),
    ("return self.{0}", "return self.{0}"),
]


@pytest.fixture(scope="session")
def python():
    return astgen.language("python")


@pytest.fixture(scope="session")
def tiny():
    """Settings for a network that trains in a second."""
    return dict(TINY)


@pytest.fixture(scope="session")
def pairs():
    return [
        {"text": text.format(*slots), "code": code.format(*slots)}
        for number, name in enumerate(NAMES)
        for slots in [(name, NAMES[(number + 5) % len(NAMES)], 3 * number)]
        for text, code in TEMPLATES
    ]


@pytest.fixture(scope="session")
def pairs_file(pairs, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "pairs.jsonl"
    path.write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    return path


@pytest.fixture(scope="session")
def tiny_model_directory(pairs, tiny, tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    settings = {**tiny, "learning_rate": 0.02, "word_dropout": 0.2, "rerank": 0.5}
    astgen.train(data=pairs, language="python", out=directory, steps=150, settings=settings, device="cpu", quiet=True)
    return directory


@pytest.fixture(scope="session")
def model(tiny_model_directory):
    return astgen.load(tiny_model_directory)


@pytest.fixture(scope="session")
def create_random_model():
    """Makes a model with random weights."""
    from astgen.data.examples import BadRows, Example
    from astgen.model.neural import NeuralModel
    from astgen.nn.network import create_random_network
    from astgen.training.job import build_user_job
    from astgen.training.neural.config import TrainingConfig
    from astgen.training.neural.prepare import prepare_data

    def make(language, code, seed=0, max_steps=60, **settings):
        config = TrainingConfig.from_settings(TINY, settings)
        job = build_user_job(language, [Example("a request", code)], [], BadRows())
        vocabulary = prepare_data(job, config, BadRows()).vocabulary
        return NeuralModel(language, create_random_network(config.network, vocabulary, seed), max_steps)

    return make


@pytest.fixture
def asdl(tmp_path):
    """Makes the language of an ASDL text."""

    def make(text):
        (tmp_path / "grammar.asdl").write_text(text, encoding="utf-8")
        return astgen.language(grammar=tmp_path / "grammar.asdl")

    return make


@pytest.fixture(scope="session")
def benchmark_data():
    """Gives a dataset's card if its files are on this machine. Tests never download them."""
    if not os.environ.get("ASTGEN_DATA"):
        pytest.skip("needs the benchmark datasets: set ASTGEN_DATA")
    return astgen.dataset


@pytest.fixture(scope="session")
def command():
    """Runs `astgen` in a new process."""

    def run(*arguments, **options):
        words = [sys.executable, "-m", "astgen", *map(str, arguments)]
        return subprocess.run(words, capture_output=True, encoding="utf-8", check=False, **options)

    return run


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs `astgen` in this process, and gives its exit status and its two streams."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["astgen", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
