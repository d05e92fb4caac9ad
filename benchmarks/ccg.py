"""The latency of a learned CCG, and the effect of disabling each relaxed rule.

python benchmarks/ccg.py latency MODEL [DATASET]
python benchmarks/ccg.py ablation [DATASET]
"""

import tempfile
import time
from statistics import median, quantiles

import typer

import astgen
from astgen.ccg import MAX_WORDS, RELAXED

app = typer.Typer(add_completion=False)


def measure_milliseconds(model: astgen.Model, text: str) -> float:
    start_time = time.process_time()
    model.generate_batch([text])
    return 1000 * (time.process_time() - start_time)


@app.command("latency")
def measure_latency(model: str, dataset: str = typer.Argument("geo880_ccg")) -> None:
    """Processor time for each test sentence, seen once by a freshly loaded model."""
    loaded, texts = astgen.load(model), [str(example.text) for example in astgen.dataset(dataset).examples("test")]
    times = [measure_milliseconds(loaded, text) for text in texts]
    print(f"median {median(times):.1f} ms, 95th percentile {quantiles(times, n=20)[-1]:.1f}, maximum {max(times):.0f}")
    words = " ".join(texts).split()
    for length in (MAX_WORDS, MAX_WORDS + 1):
        print(f"{length} words: {measure_milliseconds(loaded, ' '.join(words[:length])):.2f} ms")


@app.command("ablation")
def run_ablation(dataset: str = typer.Argument("geo880_ccg"), seed: int = 0) -> None:
    """Trains without each rule in turn. There is no threshold, so only a sentence without a parse is declined."""
    print(f"{'without':<26}precision  recall    F1")
    for rules in ([], *([rule] for rule in RELAXED), ["relaxed"]):
        settings = {"without": rules, "hold_out": 0, "decline_below": 0}
        with tempfile.TemporaryDirectory() as output_directory:
            model = astgen.train(dataset, decoder="ccg", out=output_directory, seed=seed, settings=settings, quiet=True)
        models = {"".join(rules) or "nothing": model}
        if not rules:
            models["the second pass"] = model.changed(second_pass=False)
        for name, variant in models.items():
            report = astgen.evaluate(variant, dataset)
            print(f"{name:<26}{report.precision:9.1f}{report.recall:8.1f}{report.f1:6.1f}", flush=True)


if __name__ == "__main__":
    app()
