import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_a_wheel_works_in_an_empty_directory(tmp_path):
    source, site, empty = tmp_path / "source", tmp_path / "site", tmp_path / "empty"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    build = f"from setuptools import build_meta; build_meta.build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"astgen"}
    modules = {path.relative_to(ROOT) for path in (ROOT / "astgen").rglob("*.py")}
    assert modules == {path.relative_to(site) for path in site.rglob("*.py")}
    for path in [*ROOT.glob("astgen/web/static/*"), *ROOT.glob("astgen/web/*.toml")]:
        assert (site / path.relative_to(ROOT)).is_file()

    empty.mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "ASTGEN_DATA"}

    def run(*arguments):
        options = {"cwd": empty, "env": {**environment, "PYTHONPATH": str(site)}, "text": True}
        return subprocess.check_output([sys.executable, *arguments], **options)

    assert run("-c", "import astgen; print(astgen.__file__)").startswith(str(site))
    assert run("-m", "astgen", "generate", "sort my_list in descending order") == "sorted(my_list, reverse=True)\n"
    assert len(run("-c", "import astgen; print(*astgen.dataset('python').examples('dev'), sep='\\n')")) > 1_000
    assert "django" in run("-m", "astgen", "data", "list")
    assert "ApplyRule(Pass)" in run("-m", "astgen", "actions", "pass")
