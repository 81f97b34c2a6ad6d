"""Conversion of a new table to the training data's column types and category labels.

Each row is converted independently of the other rows.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from logreg_core.arrays import Floats, Ints
from logreg_core.datasets.cases import expand_cases
from logreg_core.datasets.columns import is_numeric, profile_columns
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.labels import to_categorical
from logreg_core.errors import InputError
from logreg_core.formatting import format_list
from logreg_core.io import notation
from logreg_core.io.cells import RawColumn, factorize_column, is_text, mask_missing_markers
from logreg_core.io.column_types import get_extra_missing_markers
from logreg_core.io.spelling import format_label, make_label_key, match_name
from logreg_core.io.table import Table


def apply_schema(table: Table, dataset: Dataset) -> pd.DataFrame:
    """Return the features of `dataset` for each row of `table`, with the same types and levels.

    Sentinel values become NaN, and unseen labels are appended to the categories.
    """
    features: dict[str, Any] = {}
    for name, values in convert_columns(table, dataset, list(dataset.features.columns)).items():
        training_values = dataset.features[name]
        if values.dtype.kind == "f":
            values = values.mask(values.isin(dataset.sentinel_values.get(name, ())))
        if isinstance(training_values.dtype, pd.CategoricalDtype):
            features[name] = _align_categories(values, list(training_values.cat.categories))
        else:
            features[name] = values.to_numpy()
    return pd.DataFrame(features, copy=False)


def convert_columns(table: Table, dataset: Dataset, names: list[str]) -> dict[str, pd.Series]:
    """Return the columns `names` of `table`, as numbers or text like those of `dataset.table`.

    Raises InputError if `table` lacks any of them.
    """
    table, training_table = _name_headerless_columns(table, dataset), dataset.table
    matches = match_columns(table, dataset, names)
    if absent := [name for name in dict.fromkeys(names) if name not in matches]:
        missing_names = format_list(map(training_table.get_original_name, absent), 12)
        raise InputError(
            f"The file lacks {missing_names}, which the model needs. "
            f"Its columns are {format_list(table.frame.columns)}."
        )
    return {
        name: _convert_like_training(table, match, training_table, name)
        for name, match in matches.items()
    }


def match_columns(table: Table, dataset: Dataset, names: Iterable[str]) -> dict[str, str]:
    """Map each of `names`, columns of `dataset.table`, to its match in `table`, if there is one.

    A column matches by its original name, or else by its display name.
    """
    columns = _name_headerless_columns(table, dataset).frame.columns
    training_names = set(map(dataset.table.get_original_name, dataset.table.frame.columns))
    matches = {}
    for name in names:
        original = dataset.table.get_original_name(name)
        # A column that has the exact name of another training column belongs to that one.
        candidates = [each for each in columns if each == original or each not in training_names]
        if match := match_name(original, candidates) or match_name(name, candidates):
            matches[name] = match
    return matches


def extract_true_labels(
    table: Table, dataset: Dataset
) -> "tuple[Ints, pd.Categorical[Any]] | None":
    """Return the row indices and true classes of the cases in `table`; None without a target.

    A row with counts yields several cases. A label that `dataset` lacks becomes a missing value.
    """
    settings = dataset.column_settings
    names = [dataset.target, *settings.frequency_columns.values()]
    if match_columns(table, dataset, names).keys() != set(names):
        return None
    columns, labels = convert_columns(table, dataset, names), [*dataset.class_counts]
    if dataset.has_frequency_weights:
        cases = expand_cases(profile_columns(Table(pd.DataFrame(columns))), settings)
        rows, values = cases.rows, pd.Series(cases.target.labels)
    else:
        rows, values = np.arange(len(table.frame)), columns[dataset.target]
        if settings.target_cut is not None:
            codes = np.where(values.isna(), -1, values >= settings.target_cut)
            return rows, pd.Categorical.from_codes(codes, pd.Index(labels))
    return rows, _align_categories(values, labels).set_categories(labels)


def _name_headerless_columns(table: Table, dataset: Dataset) -> Table:
    """Return `table`; if headerless and one column short, with the non-target training names."""
    training_table = dataset.table
    names = [name for name in training_table.frame.columns if name != dataset.target]
    if table.layout and not table.layout.header and len(names) == table.frame.shape[1]:
        frame = table.frame.set_axis(list(map(training_table.get_original_name, names)), axis=1)
        return replace(table, frame=frame, styles={})
    return table


def _convert_like_training(
    table: Table, name: str, training_table: Table, training_name: str
) -> pd.Series:
    """Convert column `name` of `table` to the type of `training_name` in `training_table`."""
    values, style = table.frame[name], training_table.get_style(training_name)
    column = pa.table({"": values.astype("str") if values.dtype == object else values})[0]
    column = mask_missing_markers(column, get_extra_missing_markers(training_table.reading))
    if is_numeric(training_table, training_name):
        return pd.Series(_convert_to_numbers(column, table, name, training_table, training_name))

    codes, texts = factorize_column(column)
    labels = pd.Series(texts, dtype="str")
    is_missing = notation.match_any(texts, notation.MISSING_MARKERS | notation.DASHES)
    if style.is_checkbox:
        is_unchecked = is_missing | notation.match_any(texts, ["no", "false", "0"])
        return pd.Series(np.where(is_unchecked, "no", "yes")[codes])
    training_values = training_table.frame[training_name]
    known = pd.Series(training_values.dropna().unique(), dtype="str")
    is_known = notation.match_any(texts, known.str.lower().tolist())
    # One file may have a variable's codes where the other has its value labels.
    value_labels = table.get_style(name).value_labels
    aliases = {label: code for code, label in value_labels.items() if code in set(known)}
    if aliases := aliases | dict(style.value_labels):
        translated = labels.map(lambda text: aliases.get(format_label(text), text))
        labels = labels.where(is_known, translated)
    labels = labels.mask(is_missing & ~is_known)
    if isinstance(training_values.dtype, pd.CategoricalDtype):
        labels = labels.astype("category")
    return pd.Series(labels.array.take(codes))


def _convert_to_numbers(
    column: RawColumn, table: Table, name: str, training_table: Table, training_name: str
) -> Floats:
    """Parse `column`, the cells of `name` in `table`, in the training column's unit and scale."""
    style = training_table.get_style(training_name)

    def is_trained_on_fractions() -> bool:
        return bool(training_table.frame[training_name].abs().quantile(0.9) <= 1)

    if not is_text(column) and table.frame[name].dtype.kind in "iuf":
        numbers = np.array(column.to_numpy(), dtype=np.float64)
        # These formats store 58% as 0.58, and their reader doesn't report the cell's format.
        needs_scaling = (
            table.format in ("OpenDocument", "Excel 97")
            and style.unit == "%"
            and not is_trained_on_fractions()
            and np.nanmax(np.abs(numbers), initial=0) < 5
        )
        return np.round(100 * numbers, 12) if needs_scaling else numbers

    codes, texts = factorize_column(column)
    if value_labels := table.get_style(name).value_labels:
        code_by_label = {label: code for code, label in value_labels.items()}
        texts = pa.array([code_by_label.get(text, text) for text in texts.to_pylist()], texts.type)
    has_same_dialect = (
        table.format == training_table.format == "text"
        and table.reading.separator == training_table.reading.separator
    )
    decimal = style.decimal if has_same_dialect else table.reading.decimal or style.decimal
    number_texts, units, _ = notation.split_quantities(texts)
    numbers, alternatives = notation.parse_with_both_marks(number_texts, decimal)
    numbers = np.where(np.isnan(numbers), alternatives, numbers)
    numbers *= notation.get_conversion_factors(units, style.unit)
    if style.unit != "%" and is_trained_on_fractions():
        numbers[notation.match_pattern(texts, "%")] /= 100
    return numbers[codes]


def _align_categories(values: pd.Series, levels: list[str]) -> pd.Categorical:
    """Return `values` spelled as the matching `levels`; other labels become extra categories."""
    labels = to_categorical(values)
    # A column of codes such as "07" may have been saved as numbers.
    digit_levels = filter(str.isdecimal, levels)
    known = {make_label_key(level.lstrip("0") or "0"): level for level in digit_levels}
    known |= {make_label_key(level): level for level in levels}
    aligned = [known.get(make_label_key(label), label) for label in labels.categories]
    categories = pd.Index(list(dict.fromkeys([*levels, *aligned])), dtype="str")
    codes = np.append(categories.get_indexer(pd.Index(aligned, dtype="str")), -1)
    return pd.Categorical.from_codes(codes[labels.codes], categories)
