"""Measures the time and memory of data preparation, at multiples of the Django dataset's size.

python benchmarks/preparation.py [MULTIPLE ...]
"""

import argparse
import json
import keyword
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import astgen

# Training stops after one step, so preparation dominates the measurement.
MEASUREMENT_SCRIPT = """
import resource, sys, time, astgen
train, start_time = astgen.train, time.process_time()
train(data=sys.argv[1], language="python", out=sys.argv[2], steps=1, quiet=True, settings={"hold_out": 0})
print(f"{time.process_time() - start_time:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
"""


def rename_identifiers(text: str, code: str, copy_index: int) -> dict[str, str]:
    """Appends `copy_index` to the pair's identifiers, so that each copy after the first adds pairs and vocabulary."""
    pair = {"text": text, "code": code}
    if copy_index == 0 or "__future__" in code:
        return pair
    words = set(re.findall(r"\b[A-Za-z_]\w+", text))
    identifiers = set(re.findall(r"(?<![\\\w])[A-Za-z_]\w+\b(?!['\"])", code))
    new_names = {name: f"{name}{copy_index}" for name in words & identifiers if not keyword.iskeyword(name)}
    return {key: re.sub(r"\w+", lambda match: new_names.get(match[0], match[0]), value) for key, value in pair.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multiples", nargs="*", type=int, default=[1, 3, 10])
    multiples = parser.parse_args().multiples
    examples = astgen.dataset("django").examples("train")
    for multiple in multiples:
        with TemporaryDirectory() as directory:
            rows = [
                json.dumps(rename_identifiers(text, code, copy_index))
                for copy_index in range(multiple)
                for text, code, _ in examples
            ]
            (path := Path(directory, "pairs.jsonl")).write_text("\n".join(rows))
            print(f"{len(rows):,} rows, {len(set(rows)):,} distinct: ", end="", flush=True)
            subprocess.run([sys.executable, "-c", MEASUREMENT_SCRIPT, path, Path(directory, "model")], check=True)
