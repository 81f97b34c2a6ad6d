"""Retraining of a run with changed settings or on other rows.

A variant of a run is data: a `Split` and a mapping of changed settings, the same mapping that a
`Fix` carries. `refit` trains any such variant, so a fix is tested exactly as it is offered.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from logreg_core.arrays import Ints
from logreg_core.limits import MAX_REFIT_NEWTON_STEPS
from logreg_core.pipeline import ProgressCallback, train_on_rows
from logreg_core.results import Run, Split

Changes = dict[str, Any]

NEWTON: Changes = {"solver": "newton", "max_epochs": MAX_REFIT_NEWTON_STEPS}
NO_ROWS: Ints = np.arange(0)


def refit(
    split: Split,
    changes: Mapping[str, Any],
    *,
    rows: tuple[Ints, Ints] | None = None,
    record: bool = False,
    progress: ProgressCallback | None = None,
) -> Run:
    """Return a `Run` of `split` trained with `changes` to model settings, `features` or `bend`.

    `rows` replaces the (training, test) row indices, `record` keeps the training history, and
    `progress` receives the completed fraction. If nothing changes, a `Run` is returned as it is.
    """
    config, dataset = split.run_config.replace_settings(**changes), split.dataset
    if isinstance(split, Run) and rows is None and config == split.run_config:
        return split
    if "features" in changes:
        dataset = replace(dataset, features=dataset.features[list(changes["features"])])
    if "bend" in changes:
        settings = dataset.column_settings.model_copy(update={"bend": changes["bend"]})
        dataset = replace(dataset, column_settings=settings)
    train, test = rows or (split.train_rows, split.test_rows)
    return train_on_rows(config, dataset, train, test, record=record, progress=progress)


def select_rows(split: Split, train: Ints, test: Ints = NO_ROWS) -> Split:
    """Return `split` with its dataset reduced to the ascending row indices `train` and `test`.

    A refit scores every row of its dataset, so this bounds its work. Row order is preserved.
    """
    rows = np.sort(np.concatenate([train, test]))
    train, test = np.searchsorted(rows, train), np.searchsorted(rows, test)
    return Split(split.run_config, split.dataset.take(rows), train, test)


def get_newton_changes(run: Run) -> Changes:
    """Return the settings changes that switch `run` to Newton's method, with enough steps."""
    return NEWTON | {"max_epochs": max(run.run_config.model.max_epochs, MAX_REFIT_NEWTON_STEPS)}
