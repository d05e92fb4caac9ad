"""A notebook output that can be updated while its cell runs, without ipywidgets."""

from importlib import import_module

from astgen.display.markup import Html


class LiveOutput:
    def __init__(self) -> None:
        # IPython is not a dependency of astgen; every notebook kernel provides it.
        self._handle = import_module("IPython.display").display({"text/plain": ""}, raw=True, display_id=True)

    def update_content(self, text: str, html: Html) -> None:
        self._handle.update({"text/plain": text, "text/html": html.markup}, raw=True)
