"""The record of a solver's run: its steps and its final status."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from logreg_core.arrays import Floats, Ints

MAX_HISTORY_ENTRIES = 200
MAX_COST = 1e27  # a higher cost has overflowed, or would overflow in a chart


class FitStatus(StrEnum):
    """How a fit ended, ordered from best to worst."""

    CONVERGED = "converged"
    OUT_OF_STEPS = "out of steps"
    SEPARATED = "separated"
    DIVERGED = "diverged"


@dataclass(frozen=True, eq=False)
class History:
    """Aligned arrays from step 0 to the last step, downsampled on long runs."""

    steps: Ints | Floats  # fractions of an epoch, if the run overflowed within its first epoch
    train_cost: Floats  # on all training rows, with the penalty
    test_cost: Floats | None  # the mean loss on the test set
    thetas: Floats


class Recorder:
    """Collects a solver's steps: every cost, and θ at geometrically spaced steps.

    If `deferred_loss` is given, the solver omits costs and `get_cost` computes them on demand.
    """

    def __init__(
        self,
        on_step: Callable[[float], None] = lambda step: None,
        deferred_loss: Callable[[Floats], float] | None = None,
    ) -> None:
        self.on_step, self.deferred_loss = on_step, deferred_loss
        self.step_count = -1  # the initial point is step 0
        self.costs: list[float] = []
        self.thetas: dict[int, Floats] = {}
        self._last_kept_step = 0

    @property
    def last_theta(self) -> Floats:
        """The parameter vector at the most recently recorded step."""
        return self.thetas[self.step_count]

    def add_step(self, theta: Floats, cost: float | None = None) -> None:
        """Record `theta` and `cost` as a step and call `on_step`, unless `cost` overflowed."""
        if cost is not None:
            if not cost < MAX_COST:
                return
            self.costs.append(cost)
        if self.step_count >= 1.005 * self._last_kept_step:
            self._last_kept_step = self.step_count
        else:
            self.thetas.pop(self.step_count, None)
        self.step_count += 1
        self.thetas[self.step_count] = theta
        self.on_step(self.step_count)

    def get_cost(self, step: int) -> float:
        """Return the cost at `step`, which must be a key of `thetas`."""
        return self.deferred_loss(self.thetas[step]) if self.deferred_loss else self.costs[step]

    def transform_thetas(self, matrix: Floats) -> None:
        """Replace each recorded θ with `matrix` @ θ."""
        self.thetas = {step: matrix @ theta for step, theta in self.thetas.items()}

    def build_history(self, max_entries: int) -> History:
        """Return a `History` of at most `max_entries` recorded steps, without test costs."""
        steps, count = np.array(list(self.thetas)), min(max_entries, MAX_HISTORY_ENTRIES)
        if len(steps) > count:
            # Consecutive steps at the start, where the cost changes fastest, then wider spacing.
            index = np.arange(count)
            targets = index + (self.step_count - count + 1) * (index / (count - 1)) ** 3
            steps = steps[np.unique(np.searchsorted(steps, targets.astype(int)))]
        thetas = np.array([self.thetas[step] for step in steps.tolist()])
        costs = np.array([self.get_cost(step) for step in steps.tolist()])
        return History(steps, costs, None, thetas)
