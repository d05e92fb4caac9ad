"""Times the `tools` model with tools and requests that it was not trained on. Run it on an idle machine.

python benchmarks/tools_speed.py [TOOL_COUNT ...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from speed import measure_median_seconds, measure_seconds

import astgen
from astgen.pretraining.corpus import read_written_tools
from astgen.pretraining.schemas import SchemaStyle, build_definition


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tool_counts", nargs="*", type=int, default=[3, 20, 100])
    base, dev_tools = astgen.load("tools"), read_written_tools("dev")
    for tool_count in parser.parse_args().tool_counts:
        selected = dev_tools[:: max(len(dev_tools) // tool_count, 1)][:tool_count]
        definitions = [build_definition(examples.tool, SchemaStyle()) for examples in selected]
        texts = [utterance.text for examples in selected for utterance in examples.utterances]
        encoding_seconds = measure_seconds(partial(base.with_tools, definitions))
        model = base.with_tools(definitions)
        latency = median(measure_seconds(partial(model.generate, text, min_confidence=0)) for text in texts)
        batch_seconds = measure_seconds(partial(model.generate_batch, texts))
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "tools.json")
            path.write_text(json.dumps(definitions), encoding="utf-8")
            command = [sys.executable, "-m", "astgen", "generate", texts[0], "--tools", path, "--min-confidence", "0"]
            command_seconds = measure_median_seconds(
                partial(subprocess.run, command, check=True, capture_output=True), 3
            )
        print(
            f"{len(definitions)} tools: encoded in {encoding_seconds:.2f} s; one request {1000 * latency:.1f} ms; "
            f"in a batch {1000 * batch_seconds / len(texts):.1f} ms; from the command line {command_seconds:.2f} s"
        )


if __name__ == "__main__":
    main()
