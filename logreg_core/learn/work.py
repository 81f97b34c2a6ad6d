"""Limits on the size of a fit. Work is estimated and never timed, so a run is reproducible.

A unit of work is roughly a nanosecond on one laptop core. Stored links depend on these numbers.
"""

from dataclasses import dataclass, replace
from math import ceil

from logreg_core.learn.errors import TooManySubmodelsError, TooManyTermsError, WorkLimitError
from logreg_core.learn.features import count_polynomial_terms
from logreg_core.learn.params import Hyperparameters
from logreg_core.limits import MAX_CELLS, MAX_TERMS

FIT_WORK_BUDGET = 5e9  # for all the submodels of one fit together
MAX_TALL_NEWTON_WORK = 3e10  # for the few steps that Newton's method takes on the largest tables
MIN_NEWTON_STEPS = 12
MAX_NEWTON_STEPS = 200
FIRTH_WORK_IN_NEWTON_STEPS = 60
CALL_OVERHEAD = 10_000  # the fixed work of a few NumPy calls


@dataclass(frozen=True)
class WorkBudget:
    """The size of one submodel, and its fraction of a fit's work."""

    row_count: int
    width: int  # 1 + terms
    output_count: int = 1  # K for softmax
    fraction: float = 1.0

    @property
    def row_work(self) -> float:
        """The work of the cost and the gradient on one row."""
        return self.width * (1 + self.output_count / 4) + 12 * self.output_count

    @property
    def gradient_work(self) -> float:
        """The work of the cost and the gradient on all rows."""
        return 3 * CALL_OVERHEAD + self.row_count * self.row_work

    @property
    def newton_step_work(self) -> float:
        """The work of one Newton step."""
        size = self.width * self.output_count
        hessian_work = self.row_count * (size + size**2 / 30)
        return 5 * CALL_OVERHEAD + self.gradient_work + hessian_work + size**3 / 30

    @property
    def is_newton_affordable(self) -> bool:
        """Whether Newton's method is within the budget."""
        # With a subsample warm start, a tall table needs few steps on all its rows.
        if self.row_count > 200 * self.width * self.output_count:
            return 4 * self.newton_step_work <= MAX_TALL_NEWTON_WORK * self.fraction
        preconditioning_work = self.width**3
        return (
            MIN_NEWTON_STEPS * self.newton_step_work + preconditioning_work
            <= 3 * FIT_WORK_BUDGET * self.fraction
        )

    @property
    def is_firth_feasible(self) -> bool:
        """Whether Firth's fit is within the budget, with over twice as many rows as parameters."""
        work = FIRTH_WORK_IN_NEWTON_STEPS * self.newton_step_work
        return self.row_count > 2 * self.width and work <= 2 * FIT_WORK_BUDGET

    @property
    def max_newton_steps(self) -> int:
        """The number of Newton steps that the budget allows, clipped to fixed bounds."""
        affordable = int(2 * FIT_WORK_BUDGET * self.fraction / self.newton_step_work)
        return min(MAX_NEWTON_STEPS, max(MIN_NEWTON_STEPS, affordable))

    def compute_max_updates(self, batch_size: int, has_l1: bool) -> int:
        """Return the number of gradient descent updates at `batch_size` that the budget allows.

        It is rounded down to whole epochs if at least one fits. `has_l1` adds mini-batch work.
        """
        batch_count = ceil(self.row_count / batch_size)
        epoch_work = self.gradient_work
        if batch_count > 1:
            update_work = CALL_OVERHEAD / 2 + self.width * self.output_count
            shuffle_work = self.row_count * (30 + 6 * (self.width + self.output_count))
            epoch_work = (2 + has_l1) * (epoch_work + batch_count * update_work) + shuffle_work
        epochs = FIT_WORK_BUDGET * self.fraction / epoch_work
        return int(epochs) * batch_count if epochs >= 1 else max(1, int(epochs * batch_count))

    def compute_max_history_entries(self, test_row_count: int) -> int:
        """Return the maximum number of steps at which `test_row_count` rows can be scored."""
        work = replace(self, row_count=test_row_count).gradient_work
        return max(2, int(FIT_WORK_BUDGET * self.fraction / work))


def check_memory_limit(row_count: int, column_count: int, degree: int, submodel_count: int) -> None:
    """Raise a `TrainingError` if the terms or scores of `row_count` rows exceed the size limits.

    The terms are those of `column_count` columns up to `degree`; `submodel_count` sizes the scores.
    """
    count = count_polynomial_terms(column_count, degree)
    max_terms = min(MAX_TERMS, MAX_CELLS // row_count)
    if count > max_terms:
        counts = (count_polynomial_terms(column_count, power) for power in range(1, degree))
        max_degree = sum(lower <= max_terms for lower in counts) or None
        raise TooManyTermsError(row_count, column_count, degree, count, max_terms, max_degree)
    if row_count * submodel_count > MAX_CELLS:
        raise TooManySubmodelsError(row_count, submodel_count)


def check_work_limit(budget: WorkBudget, params: Hyperparameters, class_count: int) -> None:
    """Raise `WorkLimitError` if the first steps of `params.solver` exceed `budget`.

    `class_count` is only reported in the error.
    """
    is_descent_affordable = budget.gradient_work <= FIT_WORK_BUDGET * budget.fraction
    if not is_descent_affordable or (params.solver == "newton" and not budget.is_newton_affordable):
        raise WorkLimitError(class_count, budget.width - 1, params.degree, is_descent_affordable)
