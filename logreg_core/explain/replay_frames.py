"""Selecting the steps of a training run that a replay shows."""

from contextlib import suppress

import numpy as np

from logreg_core.arrays import Floats
from logreg_core.explain.studies import build_run_objective
from logreg_core.learn.descent import gradient_descent
from logreg_core.learn.history import History, Recorder
from logreg_core.learn.threads import limit_blas_threads
from logreg_core.results import Run

MAX_FRAMES = 90
WINDOW_RADIUS = 20  # epochs on each side of a requested epoch


class _WindowComplete(Exception):
    """Stops a repeated descent after the last requested epoch."""


def select_replay_frames(run: Run, submodel_index: int, center_epoch: int | None = None) -> History:
    """Return the `History` to replay for the submodel at `submodel_index` of the recorded `run`.

    A long descent is sampled at geometric intervals, plus every epoch within `WINDOW_RADIUS` of
    `center_epoch`.
    """
    submodel = run.model.submodels[submodel_index]
    history = submodel.history
    assert history is not None
    indices = np.arange(len(history.steps))
    if len(indices) > MAX_FRAMES and submodel.schedule:
        indices = np.unique(np.rint(np.geomspace(1, len(indices), MAX_FRAMES)).astype(np.intp) - 1)
    frames = {history.steps[i].item(): (history.train_cost[i], history.thetas[i]) for i in indices}
    if center_epoch is not None and submodel.schedule and submodel.step_count >= len(indices):
        window = range(center_epoch - WINDOW_RADIUS, center_epoch + WINDOW_RADIUS + 1)
        frames |= _recompute_epochs(run, submodel_index, window)
    steps = sorted(frames)
    costs, thetas = zip(*(frames[step] for step in steps), strict=True)
    return History(np.array(steps), np.array(costs), None, np.array(thetas))


@limit_blas_threads()
def _recompute_epochs(
    run: Run, submodel_index: int, epochs: range
) -> dict[int, tuple[float, Floats]]:
    """Return the cost and θ at `epochs` by repeating the descent, which is deterministic."""
    frames: dict[int, tuple[float, Floats]] = {}
    schedule = run.model.submodels[submodel_index].schedule
    assert schedule is not None

    def capture_frame(_: float) -> None:
        if recorder.step_count >= epochs.stop:
            raise _WindowComplete
        if recorder.step_count in epochs:
            frames[recorder.step_count] = recorder.costs[-1], recorder.last_theta

    objective = build_run_objective(run, submodel_index, run.train_rows)
    recorder = Recorder(capture_frame)
    with suppress(_WindowComplete):
        gradient_descent(objective, schedule, recorder)
    return frames
