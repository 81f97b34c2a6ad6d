"""`show`: display the verdict and the interactive board in a notebook cell."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from markupsafe import Markup

from logreg_core.check import CheckResult, apply_options, load_from_files, run_check
from logreg_core.errors import InputError
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.sources import build_file_settings
from logreg_core.export import report
from logreg_core.io.read import get_printable_name, read_file_bytes
from logreg_core.io.spelling import format_label
from logreg_core.verdict import Verdict

ColumnNames = str | int | Iterable[str | int] | None

# The iframe isolates each view's scripts and styles from the notebook and from other views.
_IFRAME = Markup(
    '<iframe title="Logreg Lab: {title}" sandbox="allow-scripts allow-downloads" '
    'class="logreg-lab" style="width: 100%; height: 860px; border: 0" srcdoc="{page}"></iframe>'
    """<script>
window.logregLabFrames ??= !addEventListener("message", ({{ source, data }}) => {{
  for (const frame of document.querySelectorAll("iframe.logreg-lab"))
    if (frame.contentWindow === source && data?.labHeight)
      frame.style.height = `${{data.labHeight + 1}}px`;
}});
</script>"""
)


@dataclass(frozen=True, repr=False)
class View:
    """The result of `show`, which a notebook displays as an interactive report."""

    _result: CheckResult

    @property
    def verdict(self) -> Verdict:
        """The assessment of the data and model: a summary sentence and the findings."""
        return self._result.verdict

    @property
    def threshold(self) -> float:
        """The decision threshold at which the report computes its metrics."""
        return self._result.threshold

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report to `path` as a self-contained HTML file."""
        report.write_report(self._result, Path(path).expanduser())

    def _repr_html_(self) -> str:
        """Return the compact report in an iframe; notebooks call this to display the object."""
        page = report.render_report(self._result, compact=True)
        return str(_IFRAME.format(title=self._result.experiment.data.title, page=page))

    def __repr__(self) -> str:
        return self.verdict.sentence


def show(
    data: pd.DataFrame | str | os.PathLike[str],
    target: str | int | None = None,
    *,
    score: ColumnNames = None,
    features: ColumnNames = None,
    positive: object = None,
    threshold: float | None = None,
    lower: ColumnNames = None,
    by: str | int | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
) -> View:
    """Return the verdict and the interactive board for `data`, a DataFrame or a file's path.

    `target` names the label column and `positive` its positive class. `score` names prediction
    columns to evaluate, and `features` columns to fit a model to; with both, they are compared.
    In the `lower` columns, low scores mean positive. `by` names a column to group the metrics by.
    `threshold`, `min_recall` or `min_precision` sets the threshold. Omitted arguments are inferred.
    """
    file_name, content = _convert_to_file(data)
    settings = build_file_settings(file_name, content)
    options = {
        "target": _parse_column_name("target", target),
        "by": _parse_column_name("by", by),
        "score": _parse_column_names("score", score),
        "features": _parse_column_names("features", features),
        "lower": _parse_column_names("lower", lower),
        "positive": None if positive is None else format_label(positive),
        "threshold": threshold,
        "min_recall": min_recall,
        "min_precision": min_precision,
    }
    experiment = apply_options(Experiment().replace_settings(**settings), options)
    dataset = load_from_files(experiment, {settings["file_hash"]: content})
    return View(run_check(experiment, dataset))


def _parse_column_name(parameter: str, value: object) -> str | None:
    """Return `value` as a string, or None; raise InputError about `parameter` if not a scalar."""
    if value is not None and not pd.api.types.is_scalar(value):
        raise InputError(f"{parameter} takes the name of a column. Put the values in the table.")
    return None if value is None else str(value)


def _parse_column_names(parameter: str, value: ColumnNames) -> list[str | None] | None:
    """Return `value`, one column name or several, as a list of names; None if it is None."""
    if isinstance(value, Iterable) and not isinstance(value, str | pd.Series | np.ndarray):
        return [_parse_column_name(parameter, item) for item in value]
    return None if value is None else [_parse_column_name(parameter, value)]


def _convert_to_file(data: object) -> tuple[str, bytes]:
    """Return the file name and bytes of `data`, a path or a DataFrame (encoded as Parquet)."""
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        return get_printable_name(path), read_file_bytes(path)
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"data must be a pandas DataFrame or a path, not {type(data).__name__}.")
    levels = [name for name in data.index.names if name is not None and name not in data.columns]
    frame = (data.reset_index(levels) if levels else data).reset_index(drop=True)
    frame = frame.set_axis([str(name) for name in frame.columns], axis="columns")
    if (duplicates := frame.columns[frame.columns.duplicated()]).size:
        raise InputError(f"Several columns are called “{duplicates[0]}”. Rename them.")
    columns = {name: _cast_for_parquet(column) for name, column in frame.items()}
    return "DataFrame", pd.DataFrame(columns).to_parquet()


def _cast_for_parquet(column: pd.Series) -> pd.Series:
    """Return `column` with categorical, float32 or mixed-type values converted for Parquet."""
    if isinstance(column.dtype, pd.CategoricalDtype):  # such as the intervals of `pd.cut`
        return column.map({level: format_label(level) for level in column.cat.categories})
    if column.dtype == "float32":  # via decimal text, or 0.7 would be below a threshold of 0.7
        return pa.array(column).cast(pa.string()).cast(pa.float64()).to_pandas()
    try:
        pa.array(column)
    except (pa.ArrowException, TypeError, OverflowError):  # mixed types
        return column.astype("str")
    return column
