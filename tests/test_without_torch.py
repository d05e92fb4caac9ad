import subprocess
import sys
from pathlib import Path

BLOCK_TORCH = "import sys; sys.modules['torch'] = None; import astgen\n"
MODEL_DIRECTORIES = sorted(map(str, Path(__file__).parent.glob("model/format_*/*/")))


def run_without_torch(program, *arguments):
    return subprocess.run([sys.executable, "-c", BLOCK_TORCH + program, *arguments], capture_output=True, text=True)


def test_every_decoder_and_format_generates_samples_steps_and_evaluates():
    program = """
for directory in sys.argv[1:]:
    model = astgen.load(directory, device=None, precision="auto")
    text = "parks in oslo" if "format_3" in directory else "go to attic at 9"
    best = model.candidates(text, top=2)[0]
    assert astgen.evaluate(model, data=[(text, best.code)]).within_beam == 100
    if hasattr(model, "network"):
        assert len(model.sample(text, 2, seed=0)) == 2
        start = model.begin(text)
        assert start.apply(start.moves()[0]).finish().code
        print(model.network.config.decoder)
"""
    result = run_without_torch(program, *MODEL_DIRECTORIES)
    assert set(result.stdout.split()) == {"transformer", "asn", "lstm", "seq2seq"}, result.stderr
    assert result.returncode == 0, result.stderr


def test_training_and_gpus_give_the_install_command(tmp_path):
    program = """
for call in (
    lambda: astgen.train(data=[("a", "a")], language="python", out=sys.argv[1]),
    lambda: astgen.load("geo", device="cuda"),
    lambda: astgen.load("geo", precision="bfloat16"),
):
    try:
        call()
    except astgen.AstgenError as error:
        print(error)
"""
    messages = run_without_torch(program, tmp_path / "model").stdout.splitlines()
    assert [message.endswith("pip install '.[train]'") for message in messages] == [True] * 3
    assert not (tmp_path / "model").exists()
