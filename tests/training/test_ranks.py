"""Two processes under torchrun, on loopback."""

import json
import subprocess
import sys

import torch
from safetensors.torch import load_file

# Keeps each step's gradients, before they are clipped.
RECORD_GRADIENTS = """
import os, sys
from safetensors.torch import save_file
from astgen.cli import main
from astgen.training.neural.optimizer import Optimizer

gradients, step = {}, Optimizer.step

def record_gradients(self, *arguments):
    gradients.update({str(len(gradients) + n): parameter.grad.clone() for n, parameter in enumerate(self.parameters)})
    save_file(gradients, f"{sys.argv[-1]}.{os.environ.get('RANK', 0)}")
    step(self, *arguments)

Optimizer.step = record_gradients
main()
"""

# The default process group times out after 4 seconds, and the language model takes longer than that.
SLOW_LANGUAGE_MODEL = """
import os, sys, time
from datetime import timedelta
import torch._dynamo  # imported lazily otherwise, which could delay one rank past the timeout
import torch.distributed as dist
import astgen
from astgen.training.neural import train

rank, output_directory = int(os.environ["RANK"]), sys.argv[1]
store = dist.FileStore(f"{output_directory}.store", 2)
store.set(f"ready {rank}", "")
store.wait(["ready 0", "ready 1"])
dist.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=timedelta(seconds=4))
train._load_language_model = lambda *_: "stub"
train.add_language_model = lambda *_: time.sleep(5)
settings = {"width": 16, "heads": 2, "recombine_entities": 0}
data = [("call f", "f()")]
astgen.train(data=data, language="python", out=output_directory, steps=2, settings=settings, device="cpu")
assert astgen.load(output_directory).max_steps
dist.destroy_process_group()
"""


def run_torchrun(*arguments):
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    command = [sys.executable, "-m", "torch.distributed.run", *loopback, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=240)


def test_two_processes_have_the_gradients_of_one(pairs_file, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    (script := tmp_path / "record.py").write_text(RECORD_GRADIENTS)
    # Three batches make an epoch, so one process has none in the second step.
    settings = {**tiny, "batch_size": 500, "recombine_entities": 0}
    train = ["train", "--data", pairs_file, "--language", "python", "--steps", "3", "--device", "cpu"]
    train += [f"--set={name}={value}" for name, value in settings.items()]
    subprocess.run([sys.executable, script, *train, "--out", tmp_path / "one"], check=True, capture_output=True)
    assert run_torchrun(script, *train, "--out", tmp_path / "two").stderr.count("saved the model") == 1
    expected = load_file(tmp_path / "one.0")
    assert sum(gradient.abs().sum() for gradient in expected.values()) > 1
    for rank in (0, 1):
        torch.testing.assert_close(load_file(tmp_path / f"two.{rank}"), expected, atol=1e-4, rtol=1e-3)
    assert sorted(path.name for path in (tmp_path / "two").iterdir()) == ["model.json", "weights.safetensors"]


def test_other_ranks_wait_for_language_model_tuning_without_a_timeout(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    (script := tmp_path / "slow.py").write_text(SLOW_LANGUAGE_MODEL)
    run_torchrun(script, tmp_path / "model")
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == ["model.json", "weights.safetensors"]


def test_two_processes_share_an_input_file_and_keep_its_order(tiny_model_directory, pairs, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    (tmp_path / "in.txt").write_text("\n".join(pair["text"] for pair in pairs[:11]))
    printed = run_torchrun(
        "-m", "astgen", "generate", "--model", tiny_model_directory, "--input", tmp_path / "in.txt", "--json"
    )
    answers = [json.loads(line) for line in printed.stdout.splitlines()]
    assert [{"text": answer["text"], "code": answer["candidates"][0]["code"]} for answer in answers] == pairs[:11]
