"""The mini-batch and the learning rate of each gradient descent update."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, repeat
from math import ceil

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.learn.history import Recorder
from logreg_core.learn.objective import Objective

DECAY_FACTOR = 0.7  # of the automatic mini-batch rate, after an epoch that raises the cost
SHUFFLE_SEED = 0
BATCHES_PER_PROGRESS_REPORT = 1024

# The learning rate, and the mini-batch's design and labels (None for all rows).
Update = tuple[float, tuple[Floats, Floats] | None]


def compute_safe_learning_rate(objective: Objective, batch_size: int) -> float:
    """Return the automatic learning rate 1/L for `objective` with batches of `batch_size` rows.

    L bounds the expected curvature. It comes from the largest eigenvalue of XᵀX/N for all rows,
    and from the largest ‖x‖² for one row. In between, the two are weighted like the variance of
    a sample mean.
    """
    row_count, bound = objective.row_count, np.linalg.eigvalsh(objective.gram)[-1]
    if batch_size < row_count:
        row_bound = np.einsum("ij,ij->j", objective.design, objective.design).max()
        bound += (row_bound - bound) * (row_count - batch_size) / (batch_size * (row_count - 1))
    return float(1 / (objective.row_loss.max_curvature * bound + objective.l2))


@dataclass(frozen=True)
class Schedule:
    initial_rate: float
    has_decay: bool
    batch_size: int
    batches_per_epoch: int
    max_updates: int  # in the whole run
    is_stable: bool = False  # full batch at a safe learning rate, so every step lowers the cost

    def iter_epochs(self, objective: Objective, recorder: Recorder) -> Iterator[Iterable[Update]]:
        """Yield, per epoch, the (learning rate, mini-batch) updates on the rows of `objective`.

        With `has_decay`, the rate also drops after an epoch that raises the cost in `recorder`.
        """
        if self.batches_per_epoch == 1:
            yield from repeat([(self.initial_rate, None)], self.max_updates)
            return
        rate, size, rng = self.initial_rate, self.batch_size, np.random.default_rng(SHUFFLE_SEED)
        full_batch_rate = compute_safe_learning_rate(objective, objective.row_count)

        def iter_updates(rates: Floats) -> Iterator[Update]:
            shuffled = objective.select_rows(
                rng.permutation(objective.row_count)[: len(rates) * size]
            )
            for index, batch_rate in enumerate(rates.tolist()):
                if index % BATCHES_PER_PROGRESS_REPORT == 0:
                    recorder.on_step(recorder.step_count + index * size / objective.row_count)
                batch = slice(index * size, (index + 1) * size)
                x, y = shuffled.design[:, batch], shuffled.y[..., batch]
                yield batch_rate * (x.shape[1] / size), (x, y)  # scaled for a partial batch
            if objective.l1:
                # Mini-batch noise moves weights off zero. One full-batch step restores sparsity.
                yield min(rates[0] * len(rates), full_batch_rate), (objective.design, objective.y)

        for start in range(0, self.max_updates, self.batches_per_epoch):
            # Linear decay to zero averages out the noise, however short the run.
            update_indices = np.arange(start, min(start + self.batches_per_epoch, self.max_updates))
            yield iter_updates(rate * (1 - self.has_decay * update_indices / self.max_updates))
            if self.has_decay and recorder.costs[-1] > recorder.costs[-2]:
                rate *= DECAY_FACTOR


class FirstEpochSchedule(Schedule):
    """Only the first epoch, in segments of growing length, for a run that overflows within it."""

    @property
    def checkpoints(self) -> list[int]:
        """The number of updates completed at the start and after each segment."""
        return sorted({0, *map(ceil, np.geomspace(1, self.batches_per_epoch, 80))})

    def iter_epochs(self, objective: Objective, recorder: Recorder) -> Iterator[Iterable[Update]]:
        """Yield each segment as if it were an epoch, so that `recorder` gets a step for each."""
        updates = iter(next(super().iter_epochs(objective, recorder)))
        return (islice(updates, end - start) for start, end in pairwise(self.checkpoints))
