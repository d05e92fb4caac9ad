"""The imports that are proposed for generated Python."""

import subprocess
import sys
from importlib import import_module

import pytest

from astgen.languages.python.members import load_entries


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("os.path.join(a, math.pi)", ["import math", "import os"]),
        ("np.array(Counter(xs))", ["from collections import Counter", "import numpy as np"]),
        ("np.sort(np.random.rand(3))", ["import numpy as np"]),
        ("plt.plot(pd.read_csv(path))", ["import matplotlib.pyplot as plt", "import pandas as pd"]),
        ("urllib.parse.quote(s)", ["import urllib.parse"]),
        ("xml.etree.ElementTree.parse(path)", ["import xml.etree.ElementTree"]),
        ("datetime.datetime.now()", ["import datetime"]),
        ("datetime.date(2020, 1, 2)", ["import datetime"]),
        ("datetime.now()", ["from datetime import datetime"]),
        ("Path.home()", ["from pathlib import Path"]),
        ("isinstance(Path(x), Path)", ["from pathlib import Path"]),
        ("string.digits", ["import string"]),
        ("os.remove(path)", ["import os"]),
        ("copy.copy(x)", ["import copy"]),
        ("statistics.mean(*xs)", ["import statistics"]),
        ("sys.stdout = log", ["import sys"]),
        ("requests.get(url).json()", ["import requests"]),
        ("requests.get('https://example.com')", ["import requests"]),
        ("requests.get(target, timeout=5)", ["import requests"]),
        ("requests.post(target, data)", ["import requests"]),
        ("match x:\n case re.Match(): pass", ["import re"]),
        ("f(time=time.time())", ["import time"]),
        ("import os as system\nos.getcwd()", ["import os"]),
    ],
)
def test_module_member_is_imported(python, code, expected):
    assert python.list_imports(python.parse(code)) == expected


@pytest.mark.parametrize(
    "code",
    [
        "requests.sort()",
        "requests.append(x)",
        "requests.get('alice')",
        "requests.get(key, 0)",
        "requests.head()",
        "requests.sort()\nrequests.post(x)",
        "pandas.pop() + pd.upper() + np.strip() + plt.keys() + numpy.items()",
        "string.upper() + queue.pop() + this.s + Path + urllib.parse + xml.strip()",
        "copy.copy()",
        "copy.replace('a', 'b')",
        "socket.close()",
        "statistics.mean()",
        "datetime.date()",
        "json.codecs",
        "[time.time for time in times]",
        "len(random) + random.random()",
        "lambda *, time=None: time.time",
        "def f(json: str): return json.loads",
        "(time := f()) and time.time",
        "try: pass\nexcept E as os: os.name",
        "match x:\n case [*math]: math.pi",
        "def reduce(x): pass\nreduce(1)",
        "from a import Path, json\nPath(json.loads(x))",
        "import os.path\nos.path.join(a, b)",
        "lazy import numpy as np\nnp.zeros(3)",
    ],
)
def test_variable_or_bound_name_is_not_imported(python, code):
    assert python.list_imports(python.parse(code)) == []


def test_finding_imports_does_not_import_the_modules():
    script = """
import sys, astgen
python = astgen.language("python")
tree = python.parse("np.zeros, pd.concat, requests.post, asyncio.run, sqlite3.connect")
loaded_modules = set(sys.modules)
print(len(python.list_imports(tree)), {name for name in set(sys.modules) - loaded_modules if "astgen" not in name})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "5 set()\n"


@pytest.mark.parametrize("name", ["collections", "copy", "datetime", "itertools", "math", "re", "statistics", "string"])
def test_module_index_matches_the_interpreter(name):
    module = import_module(name)
    entries = load_entries(name)
    assert all(hasattr(module, member) for member, entry in entries.items() if not entry.endswith(":unloaded"))
    assert {member for member in dir(module) if not member.startswith("_")} <= entries.keys()


def test_pyplot_style_is_a_member_of_pyplot(python):
    assert python.list_imports(python.parse("plt.style.use('ggplot')")) == ["import matplotlib.pyplot as plt"]
