"""Changes of settings that make a run converge. Each is verified by a refit before it is shown."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from operator import or_
from weakref import WeakKeyDictionary

from logreg_core.datasets.dataset import Dataset
from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import SETTINGS, RunConfig
from logreg_core.explain.refit import Changes, get_newton_changes, refit
from logreg_core.formatting import join_phrases
from logreg_core.learn.history import FitStatus
from logreg_core.learn.work import WorkBudget
from logreg_core.limits import MAX_REFIT_NEWTON_STEPS
from logreg_core.results import Run

UNCONVERGED_STATUSES = (FitStatus.OUT_OF_STEPS, FitStatus.DIVERGED)
DEFAULT_EPOCHS: int = SETTINGS["max_epochs"].default
EXTENDED_EPOCHS = 20_000
SMALL_L2 = 0.001
SCREENING_PASS_WORK = 1.2e5  # of a gradient pass on the screening sample, in `WorkBudget` units
MIN_SCREENING_ROWS = 2000
_LABELS = {
    "solver": "Finish with Newton's method",
    "learning_rate": "Use the automatic rate",
    "l2": "Use a small penalty",
}

# Every rerun of a page repeats the same trials. The entries are freed with their dataset.
_status_cache: WeakKeyDictionary[Dataset, dict[tuple[RunConfig, int], set[FitStatus]]] = (
    WeakKeyDictionary()
)


@dataclass(frozen=True)
class SuggestedFix:
    description: str  # "lower the rate and scale the features"
    fix: Fix

    @property
    def advice(self) -> str:
        """`description` as a capitalized sentence."""
        return f"{self.description[0].upper()}{self.description[1:]}."


def suggest_fixes(run: Run, allowed: Collection[str] | None = None) -> list[SuggestedFix]:
    """Return up to two settings changes that make `run` converge, each verified by a refit.

    They are the smallest change that works and, for a slow descent, Newton's method. The list is
    empty if `run` needs no fix or none works. `allowed` names the settings to try; None is all.
    """
    if not any(submodel.status in UNCONVERGED_STATUSES for submodel in run.model.submodels):
        return []
    fast, newton, slow = _list_candidates(run, allowed)
    if run.model.worst_submodel.diagnosis.is_learning_rate_too_high:
        return _find_fix(run, fast + slow + newton)  # prefer fixing the descent to replacing it
    return _find_fix(run, fast) + _find_fix(run, newton) or _find_fix(run, slow)


def suggest_penalty_fixes(run: Run, allowed: Collection[str] | None = None) -> list[SuggestedFix]:
    """Return a list of at most one fix for separation in `run`: the automatic L2 penalty.

    It includes any other changes needed to converge. For `allowed`, see `suggest_fixes`.
    """
    if allowed is not None and "l2" not in allowed:
        return []
    fast, newton, slow = _list_candidates(run, allowed)
    candidates = [{"l2": None} | changes for changes in [{}, *fast, *newton, *slow]]
    return _find_fix(run, candidates, {FitStatus.CONVERGED})


def _list_candidates(
    run: Run, allowed: Collection[str] | None
) -> tuple[list[Changes], list[Changes], list[Changes]]:
    """Return three lists of settings changes to try: fast, Newton's method and slow.

    Each fast or slow candidate includes the changes of the earlier ones.
    """
    params = run.model.params

    def filter_changes(changes: Changes) -> Changes:
        """Return the entries of `changes` that are allowed and differ from the current value."""
        return {
            name: value
            for name, value in changes.items()
            if (allowed is None or name in allowed) and value != getattr(params, name)
        }

    is_descent = params.solver != "newton"
    # A rate above the automatic one is kept if the run only reached its epoch limit.
    resets_rate = is_descent and any(
        submodel.diagnosis.is_learning_rate_too_high
        or (params.learning_rate or 0) < submodel.safe_learning_rate
        for submodel in run.model.submodels
    )
    epochs = max(params.max_epochs, DEFAULT_EPOCHS if is_descent else MAX_REFIT_NEWTON_STEPS)
    increments: list[Changes] = [
        {"learning_rate": None} if resets_rate else {},
        {"scale": True},
        {"max_epochs": epochs},
        {"batch_size": None} if is_descent else {},
        {"max_epochs": max(epochs, EXTENDED_EPOCHS), "learning_rate": None} if is_descent else {},
        {"l2": SMALL_L2} if params.l2 < SMALL_L2 else {},
    ]
    cumulative = list(accumulate(map(filter_changes, increments), or_))
    newton = filter_changes(get_newton_changes(run))
    allows_newton = "solver" in newton and params.loss != "sigmoid-squared"
    fast, slow = [*filter(None, cumulative[:4])], [*filter(None, cumulative[4:])]
    return fast, [newton] if allows_newton else [], slow


def _find_fix(
    run: Run,
    candidates: list[Changes],
    accepted: Collection[FitStatus] = (FitStatus.CONVERGED, FitStatus.SEPARATED),
) -> list[SuggestedFix]:
    """Return the first of `candidates` whose refit has only `accepted` statuses, as a list, or [].

    Separation is accepted by default, since it has its own finding and fix.
    """
    cache, rows_hash = _status_cache.setdefault(run.dataset, {}), hash(run.train_rows.tobytes())
    for changes in candidates:
        if (key := (run.run_config.replace_settings(**changes), rows_hash)) not in cache:
            cache[key] = _compute_statuses(run, changes)
        if cache[key].issubset(accepted):
            return [_describe_changes(run, changes)]
    return []


def _compute_statuses(run: Run, changes: Changes) -> set[FitStatus]:
    """Refit `run` with `changes` and return the set of its submodels' statuses.

    A descent on a large dataset is first screened on a sample, and skipped if that fails.
    """
    trials, row_work = [run.train_rows], WorkBudget(1, 1 + len(run.term_names)).row_work
    max_rows = max(MIN_SCREENING_ROWS, int(SCREENING_PASS_WORK / row_work))
    is_descent = changes.get("solver", run.model.params.solver) != "newton"
    if is_descent and len(run.train_rows) > 4 * max_rows:
        trials.insert(0, run.train_rows[run.sample_rows(max_rows, run.train_rows)])
    try:
        for train in trials:
            model = refit(run, changes, rows=(train, run.test_rows)).model
            statuses = {submodel.status for submodel in model.submodels}
            if statuses.intersection(UNCONVERGED_STATUSES):
                break
    except InputError:  # over the work limit
        return {FitStatus.OUT_OF_STEPS}
    return statuses


def _describe_changes(run: Run, changes: Changes) -> SuggestedFix:
    """Return `changes` as a `SuggestedFix`, with a description and a button label."""
    params, worst = run.model.params, run.model.worst_submodel
    exceeds_safe_rate = (params.learning_rate or 0) > worst.safe_learning_rate
    is_too_high = worst.diagnosis.is_learning_rate_too_high or exceeds_safe_rate
    phrases = {
        "solver": "use Newton's method",
        "learning_rate": "lower the rate" if is_too_high else "raise the rate",
        "scale": "scale the features",
        "batch_size": "use all rows in each step",
        "max_epochs": "allow more " + ("steps" if params.solver == "newton" else "epochs"),
        "l2": "add a small penalty",
    }
    mentioned = ("solver", "l2") if "solver" in changes else phrases
    names = [name for name in mentioned if name in changes]
    description = join_phrases([phrases[name] for name in names])
    label = "Make these changes" if names[1:] else _LABELS.get(names[0], description.capitalize())
    return SuggestedFix(description, Fix(label, changes))
