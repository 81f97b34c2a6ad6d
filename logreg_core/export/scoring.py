"""Score a new table with a fitted model, and report the problems in its rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from logreg_core.arrays import Bools, Floats
from logreg_core.assess.predictions import Predictions
from logreg_core.datasets.apply_schema import apply_schema, extract_true_labels
from logreg_core.datasets.labels import drop_unused_categories
from logreg_core.errors import Finding
from logreg_core.export.dataframes import append_columns, build_output_columns, decode_labels
from logreg_core.formatting import format_count, format_list, format_number
from logreg_core.io.table import Table
from logreg_core.results import Run, get_run, score_in_blocks

MAX_NOTES_PER_ROW = 3
_NOTE_ADVICE = "The note column marks them."

# Row masks by feature name or message.
RowMasks = Mapping[str, Bools]


@dataclass(frozen=True, eq=False)
class ScoringResult:
    """A scored table, with its findings."""

    frame: pd.DataFrame
    findings: tuple[Finding, ...]
    added_columns: tuple[str, ...]  # the outputs, the predicted class and, last, the note
    scored_row_count: int
    predictions: Predictions | None  # of the rows that have a label


def score_table(predictions: Predictions, table: Table, threshold: float | None) -> ScoringResult:
    """Predict each row of `table` at `threshold` with the model behind `predictions`.

    The `ScoringResult` lists every row in order, with a prediction or a note on why there is none.
    """
    run = get_run(predictions)
    features = apply_schema(table, run.dataset)
    with np.errstate(over="ignore", invalid="ignore"):
        scores = score_in_blocks(run.model, run.encoder, features, average_unseen=True)
    is_scored, errors = np.ones(len(features), dtype=bool), {}
    for message, mask in _find_row_errors(table, features, scores, run).items():
        errors[message], is_scored = mask & is_scored, is_scored & ~mask  # one error per row
    missing, unseen, outliers = (
        {name: mask & is_scored for name, mask in masks.items() if (mask & is_scored).any()}
        for masks in (
            _compute_missing_value_masks(features),
            _find_unseen(features, run),
            _find_outliers(features, run),
        )
    )
    notes = {
        **errors,
        **{f"filled “{name}”": mask for name, mask in missing.items()},
        **{f"unseen category in “{name}”": mask for name, mask in unseen.items()},
        **{f"“{name}” far outside the training range": mask for name, mask in outliers.items()},
    }
    rows = np.flatnonzero(is_scored)
    added = build_output_columns(predictions, scores[rows], threshold, rows, len(features))
    frame = append_columns(table.frame, added | {"note": _join_notes(notes, len(features))})
    labelled, label_findings = _evaluate_labelled_rows(predictions, table, scores, is_scored)
    findings = (
        *_generate_out_of_range_findings(features, outliers, run),
        *_report_row_problems(features, missing, unseen, errors),
        *label_findings,
        *table.findings,
    )
    added_columns = tuple(frame.columns[table.frame.shape[1] :])
    return ScoringResult(frame, findings, added_columns, len(rows), labelled)


def _evaluate_labelled_rows(
    predictions: Predictions, table: Table, scores: Floats, is_scored: Bools
) -> tuple[Predictions | None, list[Finding]]:
    """Return predictions of the labelled `is_scored` rows (or None), and findings on the rest."""
    dataset, positive = predictions.dataset, predictions.positive_class
    if (true_labels := extract_true_labels(table, dataset)) is None:
        return None, []
    rows, labels = true_labels
    is_labelled, findings = is_scored[rows] & (labels.codes >= 0), []
    if count := len(np.unique(rows[is_scored[rows] & ~is_labelled])):
        summary = f"“{dataset.target}” is empty or no known class in {format_count(count, 'row')}."
        explanation = "Such a row is scored, but is in no metric."
        findings.append(Finding("missing", "note", summary, explanation))
    if not is_labelled.any():
        return None, findings
    return Predictions(
        actual=np.asarray(labels == dataset.classes[positive])[is_labelled],
        scores=get_run(predictions).model.compute_class_scores(scores[rows[is_labelled]], positive),
        scale=predictions.scale,
        rows_label=f"{predictions.row_noun}s of the new file",
        row_noun=predictions.row_noun,
        class_names=predictions.class_names,
        positive_class=positive,
        negative_name=predictions.negative_name,
    ), findings


def _find_row_errors(table: Table, features: pd.DataFrame, scores: Floats, run: Run) -> RowMasks:
    """Return the masks of the rows that cannot be scored, by error message."""
    errors = dict(table.row_errors)
    errors["no usable value for any feature"] = features.isna().all(axis=1).to_numpy()
    for name in run.dataset.column_settings.log:
        if name in features:
            errors[f"“{name}” is zero or less, and has no log"] = (features[name] <= 0).to_numpy()
    return errors | {"too large to score": ~np.asarray(np.isfinite(scores).all(axis=1))}


def _compute_missing_value_masks(features: pd.DataFrame) -> RowMasks:
    """Return, by column name, a boolean mask of the rows that are missing or not finite."""
    return {
        str(name): np.asarray(~np.isfinite(column) if column.dtype.kind == "f" else column.isna())
        for name, column in features.items()
    }


def _find_unseen(features: pd.DataFrame, run: Run) -> RowMasks:
    """Return, by feature, a mask of the rows whose category is not in `run`'s training set."""
    return {
        name: (features[name].notna() & ~features[name].isin(levels)).to_numpy()
        for name, levels in run.encoder.levels.items()
    }


def _find_outliers(features: pd.DataFrame, run: Run) -> RowMasks:
    """Return, by feature, a mask of the rows far outside `run`'s training range.

    If over 80% of a column's values are in the training set's 2% tails, those are included too.
    """
    masks = {}
    for name in features.select_dtypes("float").columns:
        values = features[name].to_numpy()
        if not len(training_values := run.get_training_values(name)):
            continue
        low, low_quantile, high_quantile, high = np.quantile(training_values, [0, 0.02, 0.98, 1])
        span = high - low
        # A wrong unit can shrink values towards zero, which may be close to the range.
        lower_bound = max(low - span, low / 10 if low > span / 20 else -np.inf)
        masks[name] = (values < lower_bound) | (values > high + span)
        is_in_tail = (values < low_quantile) | (values > high_quantile)
        finite_count = np.isfinite(values).sum()
        if finite_count >= 5 and is_in_tail.sum() > 0.8 * finite_count:
            masks[name] |= is_in_tail
    return masks


def _join_notes(notes: RowMasks, row_count: int) -> pd.Categorical:
    """Return each row's note text: the keys of `notes` whose mask includes it, joined with "; "."""
    note_counts, codes = np.zeros((2, row_count), dtype=np.intp)
    texts = [""]
    for note, mask in notes.items():
        note_counts += mask
        for suffix, rows in (
            (note, mask & (note_counts <= MAX_NOTES_PER_ROW)),
            ("and more", mask & (note_counts == MAX_NOTES_PER_ROW + 1)),
        ):
            previous_codes, offsets = np.unique(codes[rows], return_inverse=True)
            codes[rows] = len(texts) + offsets
            texts += [f"{texts[code]}; {suffix}".removeprefix("; ") for code in previous_codes]
    distinct_codes, distinct_texts = pd.factorize(pd.Index(texts))
    return drop_unused_categories(decode_labels(distinct_codes[codes], distinct_texts))


def _generate_out_of_range_findings(
    features: pd.DataFrame, outliers: RowMasks, run: Run
) -> Iterator[Finding]:
    """Yield a warning per feature in `outliers` that compares them with the training range."""
    for name, mask in outliers.items():
        value_range = _format_range(features[name].to_numpy()[mask])
        yield Finding(
            "out-of-range",
            "warning",
            f"In {_format_row_count(mask)}, “{name}” is {value_range}, "
            f"but the training rows have {_format_range(run.get_training_values(name))}.",
            "The model knows nothing of such values.",
            "Check the unit and the decimal mark.",
        )


def _report_row_problems(
    features: pd.DataFrame, missing: RowMasks, unseen: RowMasks, errors: RowMasks
) -> Iterator[Finding]:
    """Yield warnings about imputed values, unseen categories and rows without a prediction."""
    if missing:
        rows = _format_row_count(np.logical_or.reduce(list(missing.values())))
        summary = f"Missing or unreadable values of {format_list(missing)} are filled in {rows}."
        explanation = "They get the median or the most common label of the training rows."
        yield Finding("missing", "warning", summary, explanation, _NOTE_ADVICE)
    for name, mask in unseen.items():
        rows, labels = _format_row_count(mask), format_list(features[name][mask].unique(), 4)
        summary = f"In {rows}, “{name}” has a category that no training row has: {labels}."
        explanation = "Such a row gets the average effect of the known categories."
        yield Finding("unseen-category", "warning", summary, explanation)
    for message, mask in errors.items():
        if mask.any():
            summary = f"No prediction for {_format_row_count(mask)}: {message}."
            yield Finding("unscored", "warning", summary, advice=_NOTE_ADVICE)


def _format_range(values: Floats) -> str:
    """Return "min to max" for `values`, or one number if both format identically."""
    return " to ".join(dict.fromkeys([format_number(values.min()), format_number(values.max())]))


def _format_row_count(mask: Bools) -> str:
    """Return the number of true entries in `mask` as a phrase, such as "3 rows"."""
    return format_count(int(mask.sum()), "row")
