"""A progress bar and dev scores, on standard error or in a notebook."""

from dataclasses import dataclass
from types import TracebackType

import rich.progress
from rich.console import Console

from astgen.evaluation import Report
from astgen.views.history import History
from astgen.views.notebook_progress import NotebookProgress

UNSEEN_EXAMPLES = "the budget ended before every example was seen once; increase the minutes"


@dataclass
class Progress:
    fingerprint: str  # of the data, the settings and the seed
    planned_minutes: float  # the budget that the default settings were chosen for
    minutes: float
    total_steps: int | None
    step: int = 0
    epoch: int = 0
    batch_index: int = 0  # within the epoch
    example_count: int = 0
    seconds: float = 0.0  # elapsed
    fraction: float = 0.0  # of the learning rate schedule
    best_score: float = 0.0  # exact match on the validation set


class ProgressDisplay:
    def __init__(self, quiet: bool) -> None:
        console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, soft_wrap=True)
        self.history = History()
        self._notebook = NotebookProgress(self.history) if console.is_jupyter and not quiet else None
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            rich.progress.TimeRemainingColumn(),
            rich.progress.TextColumn("{task.description}"),
            console=console,
            refresh_per_second=2,
            transient=True,
            redirect_stdout=False,
            disable=quiet or console.is_jupyter,
        )
        self._task = self._bar.add_task("", total=1)
        self._loss: float | None = None
        self._example_count, self._seconds = 0, 1e-9

    def __enter__(self) -> ProgressDisplay:
        self._bar.start()
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._bar.stop()
        if self._notebook:
            self._notebook.show_messages()

    def print_message(self, message: str) -> None:
        if self._notebook:
            self._notebook.print_message(message)
        else:
            self._bar.console.print(message)

    def report_step(self, progress: Progress, loss: float, examples: int, seconds: float) -> None:
        self._loss = loss if self._loss is None else 0.97 * self._loss + 0.03 * loss
        self._example_count += examples
        self._seconds += seconds
        self.history.add_loss(progress.step, progress.seconds, loss)
        self.show_progress(progress.fraction, self.format_status(progress))

    def show_progress(self, fraction: float, status: str) -> None:
        self._bar.update(self._task, completed=fraction, description=status)
        if self._notebook:
            self._notebook.show_progress(fraction, status)

    def report_dev_score(self, progress: Progress, report: Report) -> None:
        self.history.add_dev_score(progress.step, progress.seconds, report.exact, report.bleu)
        scores = f"dev exact {report.exact:.1f}, BLEU {report.bleu:.1f}"
        self.print_message(f"{progress.seconds:4.0f} s, {self.format_status(progress)}, {scores}")

    def format_status(self, progress: Progress) -> str:
        speed = self._example_count / self._seconds
        return f"epoch {progress.epoch + 1}, step {progress.step}, loss {self._loss or 0:.3f}, {speed:.0f} examples/s"
