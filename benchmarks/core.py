"""Fits and curves against scikit-learn and glum: `python -m benchmarks.core`.

Each library minimizes the same unpenalized log loss through its public estimator, input validation
included, and must end within 1e-8 of the optimum. A multiclass baseline must agree with 99.99% of
our predictions. Each baseline gets the loosest tolerance that does so, and the faster of one thread
and all cores. The fastest baseline then alternates with ours, and the minimum times are compared.
"""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from time import perf_counter, sleep
from typing import Any

import numpy as np
from glum import GeneralizedLinearRegressor
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from threadpoolctl import ThreadpoolController

from benchmarks.data import generate_binary_data
from benchmarks.timing import BenchmarkResult, print_results, time_calls
from logreg_core import LogisticClassifier, threshold_sweep

LOSS_TOLERANCE = 1e-8
SOLVER_TOLERANCES = (1e-2, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-7, 1e-8)
CORE_COUNT = os.cpu_count() or 1
MAX_SLOWDOWN = max(2, CORE_COUNT)  # against the fastest baseline; threads cannot recover more
TIMING_SECONDS = 0.15
BLAS_SPIN_SECONDS = 0.15  # idle BLAS threads busy-wait, which would slow the next measurement
FIT_CASES = (  # rows, features, and the `kind` of `generate_binary_data`
    (10_000, 2, "plain"),
    (100_000, 2, "plain"),
    (1_000_000, 2, "plain"),
    (10_000, 10, "plain"),
    (10_000, 35, "plain"),
    (30_000, 35, "plain"),
    (100_000, 20, "plain"),
    (100_000, 20, "correlated"),
    (100_000, 20, "badly scaled"),
    (100_000, 20, "imbalanced"),
    (20_000, 100, "plain"),
    (20_000, 100, "correlated"),
    (20_000, 100, "one redundant"),
    (6_000, 300, "plain"),
    (20_000, 300, "plain"),
    (20_000, 300, "correlated"),
)


@cache
def _get_thread_controller() -> ThreadpoolController:
    return ThreadpoolController()


@dataclass(frozen=True)
class Candidate:
    """One implementation to time, with its limit on BLAS and OpenMP threads."""

    name: str
    call: Callable[[], Any]
    thread_count: int = 1

    def measure_min_seconds(self) -> float:
        """Return the minimum duration of `call`, excluding the time to set the thread limit."""
        with _get_thread_controller().limit(limits=self.thread_count):
            seconds = min(time_calls(self.call, TIMING_SECONDS))
        sleep(BLAS_SPIN_SECONDS * (self.thread_count > 1))
        return seconds


def create_sklearn_model(solver: str, tolerance: float) -> LogisticRegression:
    """Return an unpenalized, unfitted scikit-learn model with `solver` and `tolerance`."""
    C = 1e12 if solver == "liblinear" else np.inf  # liblinear rejects an infinite C
    return LogisticRegression(solver=solver, C=C, tol=tolerance, max_iter=200)


def create_glum_model(tolerance: float) -> GeneralizedLinearRegressor:
    """Return an unpenalized, unfitted glum model with the gradient `tolerance`."""
    return GeneralizedLinearRegressor(family="binomial", alpha=0, gradient_tol=tolerance)


ModelFactory = Callable[[float], Any]  # from a solver tolerance to an estimator
MULTICLASS_SOLVERS = ("newton-cholesky", "lbfgs", "newton-cg")
BINARY_FACTORIES: dict[str, ModelFactory] = {
    **{name: partial(create_sklearn_model, name) for name in (*MULTICLASS_SOLVERS, "liblinear")},
    "glum": create_glum_model,
}


def tune_baselines(
    factories: Mapping[str, ModelFactory],
    X: np.ndarray,
    y: np.ndarray,
    is_accurate: Callable[[Any], bool],
) -> list[Candidate]:
    """Return each of `factories` at the loosest tolerance whose fit to `X`, `y` `is_accurate`.

    One that fails, or is over `MAX_SLOWDOWN` times slower than an earlier one, is omitted.
    """
    candidates, min_seconds = [], np.inf
    for name, create_model in factories.items():
        for tolerance in SOLVER_TOLERANCES:
            model, start = create_model(tolerance), perf_counter()
            with _get_thread_controller().limit(limits=1):
                try:
                    model.fit(X, y)
                except np.linalg.LinAlgError:  # glum, on a collinear column
                    break
                seconds, accurate = perf_counter() - start, is_accurate(model)
            if seconds > MAX_SLOWDOWN * min_seconds + 0.02:  # 20 ms for a first call's imports
                break
            if accurate:
                candidates.append(Candidate(name, partial(model.fit, X, y)))
                min_seconds = min(min_seconds, seconds)
                break
    return candidates


def compare_with_fastest(
    task: str, call: Callable[[], Any], baselines: list[Candidate], target_speedup: float | None
) -> BenchmarkResult:
    """Time `call` alternately with the fastest of `baselines`, at its best thread count."""
    if not baselines:
        raise SystemExit(f"{task}: no baseline reached the required accuracy.")
    seconds = {baseline: baseline.measure_min_seconds() for baseline in baselines}
    max_seconds = MAX_SLOWDOWN * min(seconds.values())
    for baseline in baselines:
        if seconds[baseline] < max_seconds:
            threaded = replace(baseline, thread_count=CORE_COUNT)
            seconds[threaded] = threaded.measure_min_seconds()
    ours, fastest = Candidate("ours", call), min(seconds, key=seconds.__getitem__)
    repeats = [(ours.measure_min_seconds(), fastest.measure_min_seconds()) for _ in range(3)]
    our_seconds, baseline_seconds = np.min(repeats, axis=0)
    name = f"{fastest.name}, {fastest.thread_count} thread{'s' * (fastest.thread_count > 1)}"
    return BenchmarkResult(task, our_seconds, name, baseline_seconds, target_speedup)


def compute_log_loss(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    """Return the mean log loss of the fitted binary `model` on `X` (n, d) and 0/1 labels `y`."""
    logits = X @ np.ravel(model.coef_) + model.intercept_
    return float(np.mean(np.logaddexp(0, logits) - y * logits))


def benchmark_binary_fit(row_count: int, feature_count: int, kind: str) -> BenchmarkResult:
    """Time one binary fit to `generate_binary_data(row_count, feature_count, kind)`."""
    X, y = generate_binary_data(row_count, feature_count, kind)
    X_full_rank = X[:, :-1] if kind == "one redundant" else X
    reference = create_sklearn_model("newton-cholesky", 1e-9).fit(X_full_rank, y)
    min_loss = compute_log_loss(reference, X_full_rank, y)

    def is_accurate(model: Any) -> bool:
        return abs(compute_log_loss(model, X, y) - min_loss) < LOSS_TOLERANCE

    task = f"Fit {row_count:,}×{feature_count}" + ("" if kind == "plain" else f", {kind}")
    fit = partial(LogisticClassifier().fit, X, y)
    if not is_accurate(fit()):
        raise SystemExit(f"{task}: our log loss is not within {LOSS_TOLERANCE} of {min_loss}.")
    target = 1 if feature_count >= 100 else 5 if feature_count == 2 and row_count >= 100_000 else 2
    baselines = tune_baselines(BINARY_FACTORIES, X, y, is_accurate)
    return compare_with_fastest(task, fit, baselines, target)


MULTICLASS_STRATEGIES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "ova": ("One-vs-all", OneVsRestClassifier),
    "ovo": ("One-vs-one", OneVsOneClassifier),
    "softmax": ("Softmax", lambda model: model),
}


def benchmark_multiclass_fit(
    strategy: str, row_count: int = 50_000, class_count: int = 5
) -> BenchmarkResult:
    """Time the multiclass `strategy` on `row_count` points in `class_count` Gaussian clusters."""
    rng = np.random.default_rng(0)
    y = rng.integers(class_count, size=row_count)
    angles = 2 * np.pi * y / class_count
    X = 2 * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(size=(row_count, 2))
    label, wrap_model = MULTICLASS_STRATEGIES[strategy]
    ours = LogisticClassifier(multiclass=strategy).fit(X, y)
    expected = ours.predict(X)

    def create_model(solver: str, tolerance: float) -> Any:
        return wrap_model(create_sklearn_model(solver, tolerance))

    factories = {solver: partial(create_model, solver) for solver in MULTICLASS_SOLVERS}
    baselines = tune_baselines(factories, X, y, lambda model: model.score(X, expected) > 0.9999)
    task = f"{label}, {class_count} classes, {row_count:,}×2"
    return compare_with_fastest(task, partial(ours.fit, X, y), baselines, 2)


def benchmark_curves(row_count: int) -> BenchmarkResult:
    """Time the ROC and precision-recall curves of `row_count` scores, with their areas."""
    X, y = generate_binary_data(row_count, 1)
    scores = X[:, 0]

    def compute_ours() -> tuple[Any, ...]:
        sweep = threshold_sweep(y, scores)
        counts = sweep.counts
        curves = counts.false_positive_rate, counts.recall, counts.precision
        return sweep.auc, sweep.average_precision, curves

    def compute_baseline() -> tuple[Any, ...]:
        # One call, so that scikit-learn also sorts only once.
        _, fp, _, tp, _ = metrics.confusion_matrix_at_thresholds(y, scores)
        fpr, recall, precision = np.r_[0, fp / fp[-1]], np.r_[0, tp / tp[-1]], tp / (tp + fp)
        return np.trapezoid(recall, fpr), np.diff(recall) @ precision, (fpr, recall, precision)

    np.testing.assert_allclose(compute_ours()[:2], compute_baseline()[:2], rtol=1e-10)
    baselines = [Candidate("scikit-learn", compute_baseline)]
    task = f"Curves and areas, {row_count:,} scores"
    return compare_with_fastest(task, compute_ours, baselines, None)


def run_benchmarks() -> Iterator[BenchmarkResult]:
    """Yield the results of the binary fits, the multiclass fits and the curves."""
    with warnings.catch_warnings(action="ignore"):  # a baseline that doesn't converge is omitted
        yield from (benchmark_binary_fit(*case) for case in FIT_CASES)
        yield from map(benchmark_multiclass_fit, MULTICLASS_STRATEGIES)
    yield from map(benchmark_curves, (1_000, 1_000_000))


if __name__ == "__main__":
    print_results(run_benchmarks(), show_targets=False)
