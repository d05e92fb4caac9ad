import subprocess
import sys


def test_importing_the_views_loads_neither_the_renderers_nor_the_model():
    script = "import sys, astgen.views.candidates, astgen.views.history; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "astgen.views.candidates" in modules
    assert [name for name in modules if name.startswith(("astgen.display", "astgen.model"))] == []
