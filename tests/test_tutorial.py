import re
import shlex
import subprocess
import sys
from pathlib import Path

import astgen

ROOT = Path(__file__).parent.parent
BLOCKS = dict(re.findall(r"(?s)```\w+ (\S+)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text("utf-8")))


def test_the_tutorial_builds_a_working_parser(tmp_path, command):
    for name in ("robot.lark", "make_pairs.py"):
        assert BLOCKS[name] == (ROOT / "examples" / "robot" / name).read_text("utf-8")
        (tmp_path / name).write_text(BLOCKS[name], encoding="utf-8")
    # A count of steps, fewer than half a minute gives, makes the result the same on a slow machine.
    session = BLOCKS["tutorial"].replace("--minutes 0.5", "--steps 100")
    for line, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", session):
        program, *arguments = shlex.split(line)
        if program == "python":
            subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
        else:
            finished = command(*arguments, cwd=tmp_path)
            assert (finished.returncode, finished.stdout) == (0, shown)
    assert astgen.evaluate(tmp_path / "robot", data=ROOT / "examples" / "robot" / "test.jsonl").exact >= 90
