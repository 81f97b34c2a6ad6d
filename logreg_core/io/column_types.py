"""Type inference: convert a raw column to numbers or text, parsing each distinct cell once."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from logreg_core.arrays import Bools, Floats
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.formatting import parse_word_set
from logreg_core.io import notation
from logreg_core.io.cells import (
    MAX_EXACT_INTEGER,
    ColumnStyle,
    RawColumn,
    downcast_to_integers,
    factorize_column,
    is_text,
    mask_missing_markers,
)
from logreg_core.io.notation import match_any, match_pattern
from logreg_core.io.spelling import tokenize_name

_MAX_NUMERIC_LEVELS = 10  # so few distinct numbers may be categories, with "3+" as one more
_SAMPLE_SIZE = 2000
_CHECKED_LABELS = ("x", "✓", "✔", "checked", "selected")
_ALPHANUMERIC_ID_PATTERN = "^[A-Za-z]{1,2}[-_]?[0-9]+$|^[0-9]+[-_]?[A-Za-z]{1,2}$"
_CODE_NAME_REGEX = re.compile(
    r".*code|zip.*|postal|plz|cep|id|key|no|nr|number|sku|ref|.*phone|tel|fips|isbn|account|branch"
    r"|store|site|region|state|county|district|dept|department|group|type|category|class"
)
SUBJECT_WORDS = parse_word_set(
    """patient pat pt subject subj participant person individual respondent user customer cust
    client member employee student pupil child infant mother family household animal mouse rat dog
    cow pig bird herd flock nest cage litter speaker author player rater listener device machine
    account firm company cluster paciente proband sujet sujeto kunde cliente"""
)
# In a column with two of these, "NA" is North America or Namibia.
_REGION_CODES = (
    *("emea", "apac", "apj", "latam", "lac", "mena", "mea", "anz", "dach", "row", "asia", "europe"),
    *("eu", "euw", "as", "af", "sa", "oc", "oce", "uk", "gb", "us", "za", "bw", "zw", "fr", "jp"),
)

Conversion = Literal[
    "unparsable",
    "unit-removed",
    "unit-converted",
    "censored",
    "zero-padded",
    "other-decimal",
    "mixed-as-text",
    "checkbox",
    "na-as-label",
    "na-as-missing",
]


@dataclass(frozen=True)
class TypedColumn:
    """A converted column. `conversions` maps each kind of change to (example cell, count)."""

    values: Any
    style: ColumnStyle
    conversions: dict[Conversion, tuple[str, int]] = field(default_factory=dict)


class _DistinctCells:
    """A factorized column. Masks have one entry for each of `texts`, not for each row."""

    def __init__(self, column: RawColumn, missing_markers: tuple[str, ...]) -> None:
        self.codes, texts = factorize_column(column)
        is_missing = match_any(texts, missing_markers)
        self.texts = pc.if_else(is_missing, "", texts) if is_missing.any() else texts
        self.counts = np.bincount(self.codes, minlength=len(texts))

    def count_rows(self, mask: Bools) -> int:
        """Return the number of rows whose text is selected by `mask`, a mask over `texts`."""
        return int(self.counts[mask].sum())

    def summarize_masks(self, masks: dict[Conversion, Bools]) -> dict[Conversion, tuple[str, int]]:
        """Return the first text and the row count of each non-empty mask in `masks`."""
        return {
            conversion: (self.texts[int(mask.argmax())].as_py(), self.count_rows(mask))
            for conversion, mask in masks.items()
            if mask.any()
        }


def get_extra_missing_markers(settings: ReadingSettings) -> tuple[str, ...]:
    """Return the missing-value markers that `settings` add to the built-in ones."""
    return (*settings.also_missing, *notation.EXTRA_SPREADSHEET_ERRORS * settings.interpret)


def convert_column(
    name: str, column: RawColumn, style: ColumnStyle, settings: ReadingSettings, is_survey: bool
) -> TypedColumn:
    """Convert `column` to numbers if nearly all its cells are numeric, and otherwise to text.

    `style` gives the file's decimal mark and metadata, and `settings` the user's overrides. The
    column's `name` helps to recognize identifiers, and `is_survey` to recognize checkboxes.
    """
    column = mask_missing_markers(column, settings.also_missing)
    if not style.is_categorical and not is_text(column):
        values = column.to_numpy()
        if not (is_infinite := np.isinf(values)).any():
            return TypedColumn(values, style)
        values = np.where(is_infinite, np.nan, values)
        return TypedColumn(values, style, {"unparsable": ("inf", is_infinite.sum())})
    if not style.is_categorical and (plain := _cast_to_floats(column, style.decimal)) is not None:
        return TypedColumn(downcast_to_integers(plain), style)

    cells = _DistinctCells(column, get_extra_missing_markers(settings))

    def convert_to_text() -> TypedColumn:
        return _convert_to_text(name, cells, style, settings, is_survey)

    if style.is_categorical or (len(cells.texts) > _SAMPLE_SIZE and _is_mostly_text(cells)):
        return convert_to_text()
    is_present = (cells.counts > 0) & ~match_any(cells.texts, notation.NUMERIC_MISSING_MARKERS)
    if not is_present.any() or _has_numeric_codes(name, cells, is_present, settings.interpret):
        return convert_to_text()

    numbers, style, masks = _parse_cells(cells, is_present, style, settings)
    is_parsed = is_present & ~np.isnan(numbers)
    is_unparsed = is_present & ~is_parsed
    if unparsed_count := cells.count_rows(is_unparsed):
        if settings.interpret and _has_alphanumeric_ids(name, cells.texts.filter(is_unparsed)):
            return convert_to_text()
        unparsed_fraction = unparsed_count / cells.count_rows(is_present)
        max_levels = 2 if unparsed_count == 1 else _MAX_NUMERIC_LEVELS
        # Among many distinct numbers, even frequent text is more likely an error than a label.
        if unparsed_fraction > (0.5 if is_parsed.sum() > _MAX_NUMERIC_LEVELS else 0.2):
            return convert_to_text()
        if is_parsed.sum() <= max_levels or (unparsed_fraction > 0.1 and unparsed_count > 1):
            conversions = cells.summarize_masks({"mixed-as-text": is_unparsed})
            return replace(convert_to_text(), conversions=conversions)
    masks = {"unparsable": is_unparsed, **{key: mask & is_parsed for key, mask in masks.items()}}
    values = downcast_to_integers(np.where(cells.counts > 0, numbers, 0))
    return TypedColumn(values[cells.codes], style, cells.summarize_masks(masks))


def _cast_to_floats(column: RawColumn, decimal: notation.DecimalMark) -> Floats | None:
    """Return `column` as floats if every cell is a plain number or missing, or else None."""
    if column.type != pa.string() or (
        decimal == "," and pc.any(pc.match_substring(column, ".")).as_py()
    ):
        return None
    cells = pc.if_else(pc.is_in(column, pa.array(["", "NA", "NaN", "?"])), None, column)
    if decimal == ",":
        cells = pc.replace_substring(cells, ",", ".")
    try:
        cells[:100].cast(pa.float64())  # most text columns fail early here
        numbers = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if (~(np.abs(numbers) < MAX_EXACT_INTEGER)).sum() > cells.null_count:
        return None
    integers = pc.unique(cells.filter(numbers == np.rint(numbers)))
    code_pattern = f"{notation.ZERO_PADDED_PATTERN}|{notation.NUMERIC_CODE_PATTERN}"
    return None if match_pattern(integers, code_pattern).any() else numbers


def _is_mostly_text(cells: _DistinctCells) -> bool:
    """Return whether over 75% of a sample of rows are neither numbers nor missing values."""
    uniform = np.random.default_rng(0).random(len(cells.codes), dtype=np.float32)
    texts = cells.texts.take(cells.codes[uniform < np.float64(_SAMPLE_SIZE / len(uniform))])
    is_word = ~match_any(texts, notation.NUMERIC_MISSING_MARKERS)
    for pattern in (*notation.NUMBER_PATTERNS.values(), notation.QUANTITY_PATTERN):
        is_word &= ~match_pattern(pc.utf8_normalize(texts, "NFKC"), pattern)
    return bool(is_word.mean() > 0.75)


def _is_code_name(name: str) -> bool:
    """Return whether the column `name` suggests identifiers or codes, as "zip" or "sku" do."""
    words = tokenize_name(name)
    has_code_word = bool({"id", "code", "zip"} & set(words))
    return has_code_word or any(map(_CODE_NAME_REGEX.fullmatch, words[-1:]))


def _has_alphanumeric_ids(name: str, unparsed: pa.Array) -> bool:
    """Return whether `name` suggests identifiers and an `unparsed` cell is one, like "207a"."""
    is_id_name = _is_code_name(name) or bool(SUBJECT_WORDS.intersection(tokenize_name(name)[-1:]))
    return is_id_name and bool(match_pattern(unparsed, _ALPHANUMERIC_ID_PATTERN).any())


def _has_numeric_codes(
    name: str, cells: _DistinctCells, is_present: Bools, interpret: bool
) -> bool:
    """Return whether the digits are codes, such as phone numbers, that must remain text.

    Zero-padded numbers are codes if `name` suggests codes, or if they are long and unique.
    """
    is_padded = is_present & match_pattern(cells.texts, notation.ZERO_PADDED_PATTERN)
    code_pattern = notation.NUMERIC_CODE_PATTERN if interpret else notation.LONG_INTEGER_PATTERN
    if (is_present & match_pattern(cells.texts, code_pattern)).any():
        return True
    if not is_padded.any():
        return False
    if not interpret or _is_code_name(name):
        return True
    is_long = match_pattern(cells.texts, "^0[0-9]{4,}$").any()
    is_unique = is_present.sum() == cells.count_rows(is_present) >= 20
    return bool(is_long and is_unique and not notation.MONEY_NAME_REGEX.search(name))


def _parse_cells(
    cells: _DistinctCells, is_present: Bools, style: ColumnStyle, settings: ReadingSettings
) -> tuple[Floats, ColumnStyle, dict[Conversion, Bools]]:
    """Return each cell's number or NaN, the detected style, and a mask for each conversion."""
    number_texts, units, is_censored = notation.split_quantities(cells.texts)
    texts = number_texts if settings.interpret else cells.texts
    numbers, alternatives = notation.parse_with_both_marks(texts, style.decimal)
    if settings.decimal and not settings.interpret:
        alternatives = numbers
    needs_other_mark = is_present & np.isnan(numbers) & ~np.isnan(alternatives)
    # The mark that more cells require also applies to the ambiguous ones.
    if needs_other_mark.sum() > (is_present & ~np.isnan(numbers) & np.isnan(alternatives)).sum():
        numbers, alternatives = alternatives, numbers
        style = replace(style, decimal=notation.OTHER_DECIMAL_MARK[style.decimal])
    numbers = np.where(np.isnan(numbers), alternatives, numbers)
    has_symbol = match_pattern(cells.texts, notation.UNIT_SYMBOL_PATTERN)
    masks: dict[Conversion, Bools] = {"other-decimal": needs_other_mark, "unit-removed": has_symbol}
    if 2 * cells.count_rows(match_pattern(cells.texts, "%")) > cells.count_rows(is_present):
        style = replace(style, unit="%")
    if not settings.interpret:
        return numbers, style, masks

    # Among a few distinct integers, quantities such as "<30" and "5 years" are category labels.
    exact = numbers[is_present & ~is_censored & ~np.isnan(numbers)]
    has_few_levels = len(exact) <= _MAX_NUMERIC_LEVELS
    if has_few_levels and not (len(exact) > 2 and (exact % 1).any()):
        numbers[is_censored] = np.nan
    has_unit = is_present & ~np.isnan(numbers) & (units != "")
    if has_unit.any():
        main_unit = str(pd.Series(cells.counts[has_unit]).groupby(units[has_unit]).sum().idxmax())
        factors = notation.get_conversion_factors(units, main_unit)
        if has_few_levels and (np.isnan(factors[has_unit]).any() or not has_unit[is_present].all()):
            factors[has_unit] = np.nan
        numbers, style = numbers * factors, replace(style, unit=main_unit)
        masks |= {"unit-removed": has_symbol | has_unit, "unit-converted": factors != 1}
    is_padded = match_pattern(cells.texts, notation.ZERO_PADDED_PATTERN)
    return numbers, style, masks | {"censored": is_censored, "zero-padded": is_padded}


def _convert_to_text(
    name: str, cells: _DistinctCells, style: ColumnStyle, settings: ReadingSettings, is_survey: bool
) -> TypedColumn:
    """Return `cells` as a text column: categorical, unless most of many labels are distinct."""
    markers = notation.MISSING_MARKERS
    if not match_any(cells.texts, ["+"]).any():  # beside "+", a dash is a label
        markers |= notation.DASHES
    markers -= {marker.strip().lower() for marker in settings.not_missing} - {""}
    is_present = (cells.counts > 0) & ~match_any(cells.texts, markers)
    style = replace(style, unit="")
    masks = _classify_na(cells, is_present) if settings.interpret else {}
    is_present |= masks.get("na-as-label", False)
    if not is_present.any():
        return TypedColumn(np.full(len(cells.codes), np.nan), style)
    if settings.interpret and _is_checkbox(name, cells, is_present, is_survey):
        checked_codes = is_present[cells.codes].astype(np.int8)
        values = pd.Categorical.from_codes(checked_codes, pd.Index(["no", "yes"]))
        conversions = cells.summarize_masks({"checkbox": is_present})
        return TypedColumn(values, replace(style, is_checkbox=True), conversions)
    texts = pc.if_else(is_present, cells.texts, None)
    if is_present.sum() > max(len(cells.codes) // 2, 1000):
        return TypedColumn(pd.array(texts.take(cells.codes), dtype="str"), style)
    category_codes, categories = pd.factorize(pd.Series(texts, dtype="str"), sort=True)
    values = pd.Categorical.from_codes(category_codes[cells.codes], categories)
    return TypedColumn(values, style, cells.summarize_masks(masks))


def _classify_na(cells: _DistinctCells, is_present: Bools) -> dict[Conversion, Bools]:
    """Return the mask of "NA" cells under "na-as-label" or "na-as-missing", or else {}.

    "NA" is a label among region codes, and a missing value to report among other upper-case codes.
    """
    is_na = pc.equal(cells.texts, "NA").to_numpy(zero_copy_only=False) & ~is_present
    labels: pa.Array = cells.texts.filter(is_present)
    if not is_na.any() or len(labels) < 2:
        return {}
    if match_any(labels, _REGION_CODES).sum() > 1:
        return {"na-as-label": is_na}
    if match_pattern(labels, "^[A-Z]{2,5}$").all() and not match_any(labels, ["yes", "true"]).any():
        return {"na-as-missing": is_na}
    return {}


def _is_checkbox(name: str, cells: _DistinctCells, is_present: Bools, is_survey: bool) -> bool:
    """Return whether the column has only empty cells and one label that means "checked"."""
    if is_present.sum() > 2 or cells.count_rows(is_present) == len(cells.codes):
        return False
    label, *others = {label.casefold() for label in cells.texts.filter(is_present).to_pylist()}
    return not others and (
        is_survey or label in _CHECKED_LABELS or (len(label) > 2 and label in name.casefold())
    )
