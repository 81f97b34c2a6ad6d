"""Per-session caches of the pipeline's results. Streamlit clears them when the client disconnects.

The keys are settings, which include a file's SHA-256. Streamlit's own hash of a large table reads
only a sample of it, so two different files could collide.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import streamlit as st
from cachetools import LRUCache

from logreg_core import pipeline
from logreg_core.assess.goals import ThresholdChoice
from logreg_core.assess.predictions import Predictions
from logreg_core.datasets.dataset import Dataset
from logreg_core.errors import InputError
from logreg_core.evaluation import evaluate_prediction_column, evaluate_run
from logreg_core.experiment.links import MAX_UNCONFIRMED_SECONDS, exceeds_link_work_limit
from logreg_core.experiment.settings import Experiment, PinnedRunConfig, RunConfig
from logreg_core.explain import alignment, cross_validation
from logreg_core.export.page import Block
from logreg_core.io.table import Table
from logreg_core.pipeline import ProgressCallback
from logreg_core.results import Run, find_run, get_run
from logreg_core.verdict import Verdict, judge
from pages.ui.preview import PrecomputedBoard
from pages.ui.preview_route import PreviewHandlers
from pages.ui.session_state import get_experiment, get_session

Result = TypeVar("Result")

MAX_CACHED_RESULTS = 3  # per namespace: the current result, the pinned one and one more
MAX_CACHED_VIEWS = 6  # one page may need four
PROGRESS_DELAY_SECONDS = 0.4
LARGE_FILE_BYTES = 2_000_000  # a larger file gets its progress bar without the delay


class ConfirmationRequired(Exception):
    """The computation was cancelled or exceeds a link's work limit, so the user must start it."""


@dataclass
class RenderState:
    """What the page has rendered. It refers to results, which the longer-lived session must not."""

    preview_handlers: PreviewHandlers = field(default_factory=PreviewHandlers)
    blocks: list[Block] = field(default_factory=list)  # of the current rerun, so far
    previous_blocks: list[Block] = field(default_factory=list)
    # The preview route's latest result. Handlers get the deque, since a reference to this object
    # would form a cycle and keep the results alive after the client disconnects.
    precomputed: deque[PrecomputedBoard] = field(default_factory=lambda: deque(maxlen=1))


@st.cache_resource(scope="session", show_spinner=False, max_entries=1)
def get_render_state() -> RenderState:
    """Return this session's `RenderState`."""
    return RenderState()


@st.cache_resource(scope="session", show_spinner=False, max_entries=1)
def _get_result_caches() -> defaultdict[str, LRUCache[Hashable, Any]]:
    """Return this session's LRU caches by namespace; a new namespace gets an empty cache."""
    return defaultdict(lambda: LRUCache(MAX_CACHED_RESULTS), view=LRUCache(MAX_CACHED_VIEWS))


def find_precomputed(config: RunConfig) -> PrecomputedBoard | None:
    """Return the preview route's final board if it matches `config` and the current experiment."""
    for board in list(get_render_state().precomputed):  # copied: the route's thread appends to it
        if board.experiment == get_experiment() and board.experiment.run_config == config:
            return board
    return None


def get_or_compute(
    namespace: str,
    key: Hashable,
    compute: Callable[[ProgressCallback], Result],
    progress_label: str = "Working",
) -> Result:
    """Return the result cached under `key` in `namespace`, calling `compute` on a cache miss.

    `compute` gets a callback that shows a bar with `progress_label`. An InputError is cached too.
    """
    results = _get_result_caches()[namespace]
    if key not in results:
        # Stored before the bar is removed, since a pending click ends the rerun at that call.
        with _show_progress(progress_label) as progress:
            try:
                results[key] = compute(progress)
            except InputError as error:  # copied without its traceback, which refers to the data
                results[key] = InputError(str(error), error.fix)
    if isinstance(result := results[key], InputError):
        raise InputError(str(result), result.fix)
    return result


@contextmanager
def _show_progress(label: str) -> Iterator[ProgressCallback]:
    """Yield a callback that updates the progress bar, and stops cancelled or over-limit work."""
    session, start_time, is_visible = get_session(), time.monotonic(), False

    def report_progress(fraction: float) -> None:
        """A `fraction` of 0 means that the work is slow and its progress can't be measured."""
        nonlocal is_visible
        cpu_seconds = time.thread_time() - session.start_cpu_time
        is_over_limit = session.needs_confirmation and cpu_seconds > MAX_UNCONFIRMED_SECONDS
        is_slow = fraction == 0 or time.monotonic() - start_time > PROGRESS_DELAY_SECONDS
        if fraction < 1 and (is_over_limit or (is_slow and session.cancelled_work)):
            raise ConfirmationRequired
        if is_slow:
            is_visible = True
            session.progress_placeholder.progress(min(fraction, 1.0), f"{label}…")

    try:
        yield report_progress
    finally:
        if is_visible:
            session.progress_placeholder.empty()


def get_table(config: RunConfig, content: bytes | None = None) -> Table:
    """Return the table of `config`. `content` is the file's bytes; None uses the session's."""
    file_bytes = get_session().get_file_content(config) if content is None else content

    def load_table(progress: ProgressCallback) -> Table:
        if len(file_bytes) > LARGE_FILE_BYTES:
            progress(0)
        return pipeline.load_table(config, file_bytes)

    key = config.data.source, config.data.file_hash, config.data.file_name, config.reading
    return get_or_compute("table", key, load_table, "Reading the file")


def get_dataset(config: RunConfig, content: bytes | None = None) -> Dataset:
    """Return the dataset of `config`. `content` is as in `get_table`."""
    if get_session().needs_confirmation and exceeds_link_work_limit(config):
        raise ConfirmationRequired

    def load_dataset(_: object) -> Dataset:
        if board := find_precomputed(config):
            return board.predictions.dataset
        return pipeline.load_dataset(config, partial(get_table, content=content))

    return get_or_compute("dataset", (config.data, config.reading, config.columns), load_dataset)


def get_trained_run(config: RunConfig) -> Run:
    """Return the run of `config`, with its training history recorded."""

    def train_run(progress: ProgressCallback) -> Run:
        if board := find_precomputed(config):
            return get_run(board.predictions)
        if exceeds_link_work_limit(config) and not get_session().needs_confirmation:
            progress(0)
        return pipeline.split_and_train(config, get_dataset(config), record=True, progress=progress)

    return get_or_compute("run", config, train_run, "Training")


def get_model_predictions(experiment: Experiment, config: RunConfig | None = None) -> Predictions:
    """Return the model's predictions for the rows and class that `experiment`'s view selects.

    `config` overrides `experiment.run_config`. Raises InputError if the data has no model.
    """
    view, config = experiment.view, config or experiment.run_config

    def evaluate_model(_: object) -> Predictions:
        run, board = get_trained_run(config), find_precomputed(config)
        if board and board.experiment == experiment and get_run(board.predictions) is run:
            return board.predictions
        return evaluate_run(run, view.rows, view.focus)

    return get_or_compute("model predictions", (config, view.rows, view.focus), evaluate_model)


def get_predictions(experiment: Experiment, config: RunConfig | None = None) -> Predictions:
    """Return the predictions in the dataset's first prediction column, or else the model's.

    `config` overrides `experiment.run_config`.
    """
    config = config or experiment.run_config
    if not (dataset := get_dataset(config)).prediction_columns:
        return get_model_predictions(experiment, config)
    return get_or_compute("scores", config, lambda _: evaluate_prediction_column(config, dataset))


def get_pinned_predictions(experiment: Experiment) -> Predictions | None:
    """Return the predictions of `experiment`'s pinned run; None if it has none or it can't load."""
    if experiment.pinned and not get_session().find_missing_files(experiment.pinned):
        pin = PinnedRunConfig(**dict(experiment.pinned))
        with suppress(InputError):
            return get_predictions(experiment.replace_settings(focus=pin.focus), pin.run_config)
    return None


def get_pinned_model_predictions(experiment: Experiment) -> Predictions | None:
    """Return `get_pinned_predictions(experiment)`, or None if that is a prediction column."""
    pinned = get_pinned_predictions(experiment)
    return pinned if pinned and find_run(pinned) else None


def get_compared_predictions(
    experiment: Experiment, *, include_columns: bool = True
) -> list[Predictions]:
    """Return the predictions of `experiment`, its other columns and its pinned run, row-aligned.

    `include_columns` adds the columns that the `compare` setting names.
    """
    predictions, pinned = get_predictions(experiment), get_pinned_predictions(experiment)
    names = experiment.view.compare if include_columns else ()
    align = partial(alignment.align_predictions, predictions, names, pinned)
    return get_or_build_view("compared predictions", experiment, lambda _: align(), names)


def get_threshold_choice(experiment: Experiment) -> ThresholdChoice:
    """Return the cached `ThresholdChoice` for `experiment`'s goal, which may be infeasible."""
    predictions, goal = get_predictions(experiment), experiment.aim
    select = partial(
        cross_validation.select_goal_threshold, predictions, goal, get_out_of_fold_scores
    )
    return get_or_build_view("threshold choice", experiment, lambda _: select(), goal)


def get_verdict(predictions: Predictions) -> Verdict:
    """Return the verdict on the data and the run that `predictions` come from."""
    config = predictions.source.run_config
    return get_or_compute("verdict", config, partial(judge, predictions), "Checking the data")


def get_out_of_fold_scores(run: Run) -> cross_validation.OutOfFoldScores:
    """Return the out-of-fold scores from cross-validating `run`."""
    cross_validate = partial(cross_validation.cross_validate, run)
    return get_or_compute("folds", run.run_config, cross_validate, "Cross-validating")


def get_or_build_view(
    name: str,
    experiment: Experiment,
    build: Callable[[ProgressCallback], Result],
    *dependencies: Hashable,
) -> Result:
    """Return the cached result of `build` for the view `name`.

    The cache key is `dependencies` plus `experiment`'s run, pinned run, rows, class and axis.
    """
    view, pinned = experiment.view, experiment.pinned
    pinned_key = pinned and (pinned, get_pinned_predictions(experiment) is None)
    key = name, experiment.run_config, pinned_key, view.rows, view.focus, view.axis, *dependencies
    return get_or_compute("view", key, build)
