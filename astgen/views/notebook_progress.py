"""Training progress for notebooks, which cannot display a terminal progress bar."""

from time import monotonic

from astgen.views.history import History
lazy from astgen.display import LiveOutput, render_bar, render_code, render_note, render_page

_REDRAW_INTERVAL_SECONDS = 1.0


class NotebookProgress:
    """One output: the messages so far and, while training runs, a bar and the curve."""

    def __init__(self, history: History) -> None:
        self._history, self._output = history, LiveOutput()
        self._messages: list[str] = []
        self._next_redraw_time = 0.0

    def print_message(self, message: str) -> None:
        self._messages.append(message)
        self._next_redraw_time = 0.0
        self.show_messages()

    def show_progress(self, fraction: float, status: str) -> None:
        if monotonic() >= self._next_redraw_time:
            self._next_redraw_time = monotonic() + _REDRAW_INTERVAL_SECONDS
            text = "\n".join(self._messages)
            curve = self._history.render_svg() if self._history.losses else None
            self._output.update_content(
                f"{text}\n{status}", render_page(render_code(text), render_bar(fraction), render_note(status), curve)
            )

    def show_messages(self) -> None:
        """Shows only the messages, without the bar and the curve."""
        text = "\n".join(self._messages)
        self._output.update_content(text, render_page(render_code(text)))
