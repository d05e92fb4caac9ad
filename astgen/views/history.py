"""The loss and validation scores of a training run."""

from typing import Any, NamedTuple
lazy from statistics import fmean

lazy from astgen.display import Panel, Svg, render_curves

MAX_POINTS = 400
_SMOOTHING_FRACTION = 0.03  # the radius of the moving average, as a fraction of the point count


class Loss(NamedTuple):
    step: int
    seconds: float
    loss: float  # the mean over the steps since the previous point


class DevScore(NamedTuple):
    step: int
    seconds: float
    dev_exact: float
    dev_bleu: float


class History:
    """The loss and the dev scores. In a long run, each loss point is the mean of several steps."""

    def __init__(self) -> None:
        self.losses: list[Loss] = []
        self.dev_scores: list[DevScore] = []
        self._stride = 1  # steps per loss point
        self._partial_step_count = 0  # steps in the last point; 0 once it is complete

    def add_loss(self, step: int, seconds: float, loss: float) -> None:
        if self._partial_step_count:
            loss = (self.losses.pop().loss * self._partial_step_count + loss) / (self._partial_step_count + 1)
        elif len(self.losses) == MAX_POINTS:
            pairs = zip(self.losses[::2], self.losses[1::2], strict=True)
            self.losses = [later._replace(loss=fmean((earlier.loss, later.loss))) for earlier, later in pairs]
            self._stride *= 2
        self.losses.append(Loss(step, seconds, loss))
        self._partial_step_count = (self._partial_step_count + 1) % self._stride

    def add_dev_score(self, step: int, seconds: float, exact: float, bleu: float) -> None:
        self.dev_scores.append(DevScore(step, seconds, exact, bleu))

    def rows(self) -> list[dict[str, Any]]:
        """Returns one dictionary per step that has a loss or a dev score. Missing values are None."""
        empty_row = dict.fromkeys(Loss._fields + DevScore._fields)
        rows: dict[int, dict[str, Any]] = {}
        points: list[Loss | DevScore] = [*self.losses, *self.dev_scores]
        for point in points:
            rows[point.step] = rows.get(point.step, empty_row) | point._asdict()
        return [rows[step] for step in sorted(rows)]

    def render_svg(self) -> Svg:
        """Plots the history. The loss is smoothed, since batches of short and of long examples differ widely."""
        max_radius, losses = int(_SMOOTHING_FRACTION * len(self.losses)), []
        for index, point in enumerate(self.losses):
            radius = min(max_radius, index)
            window = self.losses[index - radius : index + radius + 1]
            losses.append((point.step, fmean(neighbor.loss for neighbor in window)))
        scores = {
            "dev exact match": [(score.step, score.dev_exact) for score in self.dev_scores],
            "dev BLEU": [(score.step, score.dev_bleu) for score in self.dev_scores],
        }
        panels = [Panel({"training loss": losses}), Panel(scores, y_max=100)]
        return render_curves(panels, "step", "the loss and the dev scores by step")

    def _repr_svg_(self) -> str:
        return self.render_svg().markup

    def __repr__(self) -> str:
        return f"<History of {len(self.losses)} losses and {len(self.dev_scores)} dev scores>"
