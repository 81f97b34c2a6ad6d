"""Header detection: find where a table starts and name its columns, from a file's first rows."""

from collections import Counter
from dataclasses import dataclass
from statistics import median_high

from logreg_core.errors import InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io import notation
from logreg_core.io.notation import is_number_or_date
from logreg_core.io.spelling import make_label_key, normalize_text

Row = list[str]  # cells without surrounding whitespace

MAX_SKIPPED_ROWS = 1000
HEAD_ROW_COUNT = MAX_SKIPPED_ROWS + 200
_SAMPLE_ROW_COUNT = 100
# SurveyMonkey writes these under a question that has a single column.
_RESPONSE_SUBHEADERS = ("Response", "Open-Ended Response")


@dataclass(frozen=True)
class HeaderLayout:
    """The rows that precede a table's data."""

    preamble: list[Row]  # such as titles, above the header
    header: Row | None
    subheaders: list[Row]  # such as units, between the header and the data

    @property
    def has_option_row(self) -> bool:
        """Whether the first subheader names the answer options of survey questions."""
        return bool(
            self.header and self.subheaders and _is_option_row(self.subheaders[0], self.header)
        )

    @property
    def is_survey(self) -> bool:
        """Whether the subheaders are those of a SurveyMonkey or Qualtrics export."""
        return self.has_option_row or any('{"ImportId"' in row[0] for row in self.subheaders if row)

    @property
    def data_start(self) -> int:
        """The index of the first data row."""
        return len(self.preamble) + (self.header is not None) + len(self.subheaders)

    def get_column_names(self, interpret: bool) -> Row:
        """Return the column names; if `interpret`, survey options are named by their subheader.

        An option whose name is not unique becomes "question: option".
        """
        header = self.header or []
        if not (interpret and self.has_option_row):
            return header
        options = [*self.subheaders[0], *[""] * len(header)][: len(header)]
        name_counts, names, question = Counter(header + options), [], ""
        for name, next_name, option in zip(header, [*header[1:], "end"], options, strict=True):
            question = name or question
            if (name and next_name) or option in ("", *_RESPONSE_SUBHEADERS):
                names.append(name)
            else:
                names.append(option if name_counts[option] == 1 else f"{question}: {option}")
        return names


def _is_option_row(row: Row, header: Row) -> bool:
    """Return whether `row` names survey options under questions that span several columns."""
    spanned = [cell for name, cell in zip(header[1:], row[1:], strict=False) if not name]
    is_text = not any(map(is_number_or_date, row))
    has_response = any(cell in _RESPONSE_SUBHEADERS for cell in row)
    return has_response or (is_text and any(spanned) and all(spanned))


def count_nonempty_cells(row: Row) -> int:
    """Return the number of cells in `row` that are not the empty string."""
    return len(row) - row.count("")


class _RowClassifier:
    """Compares a row with typical data rows, sampled from the second half of `rows`."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = [row for row in rows if any(row)]
        sample = self.rows[len(self.rows) // 2 :][:_SAMPLE_ROW_COUNT]
        self.median_cell_count = median_high(map(count_nonempty_cells, sample))
        self.value_columns = []  # mostly numbers or dates
        for index in range(max(map(len, sample))):
            cells = [cell for row in sample if (cell := _get_cell(row, index))]
            if 2 * sum(map(is_number_or_date, cells)) > len(cells):
                self.value_columns.append(index)

    def is_sparse(self, row: Row) -> bool:
        """Return whether `row` has at most half the median number of non-empty cells."""
        return 2 * count_nonempty_cells(row) <= self.median_cell_count

    def is_full(self, row: Row) -> bool:
        """Return whether `row` has at least the median number of non-empty cells."""
        return count_nonempty_cells(row) >= self.median_cell_count

    def split_text_and_values(self, row: Row) -> tuple[Row, Row]:
        """Return two lists of the non-empty cells of `row`: (text cells, number or date cells).

        Only the cells at the column indices in `value_columns` are included.
        """
        cells = [cell for index in self.value_columns if (cell := _get_cell(row, index))]
        texts = [cell for cell in cells if not is_number_or_date(cell)]
        return texts, list(filter(is_number_or_date, cells))

    def match_categories(self, row: Row) -> list[bool]:
        """Return, for each categorical column, whether the cell of `row` occurs in other rows."""
        other_rows = [other for other in self.rows if other != row]
        matches = []
        for index in set(range(len(row))).difference(self.value_columns):
            labels = Counter(cell for other in other_rows if (cell := _get_cell(other, index)))
            if len(labels) < labels.total():
                matches.append(row[index] in labels)
        return matches

    def is_header(self, row: Row) -> bool:
        """Return whether `row` looks like column names and not like data."""
        texts, values = self.split_text_and_values(row)
        if len(texts) > len(values):
            return True
        matches = self.match_categories(row)
        if 2 * sum(matches) > len(matches):
            return False
        if not values:
            return bool(texts) or not self.value_columns
        # Column names can be numbers too: years, or the default indices that pandas writes.
        if not all(value.isdecimal() and len(value) <= 4 for value in values):
            return False
        numbers = list(map(int, values))
        if len(numbers) > 1 and numbers == [*range(numbers[0], numbers[0] + len(numbers))]:
            return bool(texts or matches) or (numbers[0] == 0 and len(numbers) > 2)
        return len(texts) == len(values) or (bool(texts) and min(numbers) > 1900)

    def is_subheader(self, row: Row) -> bool:
        """Return whether `row` holds units, descriptions or only punctuation, such as dashes."""
        is_punctuation = not any(map(str.isalnum, "".join(row)))
        if is_punctuation and not notation.MISSING_MARKERS.issuperset(row):
            return True
        texts, values = self.split_text_and_values(row)
        if values or not texts or 2 * len(texts) < min(len(self.value_columns), 4):
            return False
        # In survey exports, the subheader of a checkbox equals the label in its data cells.
        matches = self.match_categories(row)
        return not any(matches) or (len(texts) > 1 and not all(matches))


def detect_header_layout(
    rows: list[Row], settings: ReadingSettings, training_layout: HeaderLayout | None = None
) -> HeaderLayout:
    """Return the preamble, header and subheaders among a file's first `rows`.

    `settings` override the detection. In a file to score, the header is the row with the most
    column names of `training_layout`, if any match.
    """
    if training_layout and (layout := _match_training_layout(rows, training_layout)):
        return layout
    skip_rows = settings.skip_rows or 0
    if not any(map(any, rows[skip_rows:])):
        suffix = f" below row {skip_rows}" if skip_rows else ""
        raise InputError(f"The file is empty{suffix}. It needs a table with one row for each case.")
    classifier = _RowClassifier(rows[skip_rows:])
    if settings.skip_rows is None:
        start = min(_find_table_start(rows, classifier), MAX_SKIPPED_ROWS)
        if settings.interpret and start and rows[start][0] in ("", *_RESPONSE_SUBHEADERS):
            # A survey's option row was found, so its header is the row of questions above it.
            has_response = any(cell in _RESPONSE_SUBHEADERS for cell in rows[start])
            start -= has_response and count_nonempty_cells(rows[start - 1]) > 1
    else:
        start = next(index for index in range(skip_rows, len(rows)) if any(rows[index]))
    has_header = classifier.is_header(rows[start]) if settings.header is None else settings.header
    if not has_header:
        return HeaderLayout(rows[:start], None, [])
    end = start + 1
    if settings.interpret and end < len(rows) - 1 and _is_option_row(rows[end], rows[start]):
        _, values = classifier.split_text_and_values(rows[end])
        end += not values and not all(classifier.match_categories(rows[end]))
    while end < min(start + 3, len(rows) - 1) and classifier.is_subheader(rows[end]):
        end += 1
    return HeaderLayout(rows[:start], rows[start], rows[start + 1 : end])


def count_known_names(rows: list[Row], layout: HeaderLayout) -> list[int]:
    """Return how many column names of `layout` occur in each of the first `rows`."""
    names = [*(layout.header or []), *layout.get_column_names(interpret=True)]
    keys = set(map(make_label_key, names)) - {""}
    head = rows[: len(layout.preamble) + 30]
    return [len(keys.intersection(map(make_label_key, row))) for row in head]


def _match_training_layout(rows: list[Row], layout: HeaderLayout) -> HeaderLayout | None:
    """Return the layout of `rows`, located by the column names of `layout`; None if none match.

    Only subheaders that also occur in `layout` are skipped.
    """
    counts = count_known_names(rows, layout)
    if not any(counts):
        return None
    # A survey's option row can contain more known names than its header.
    header_counts = count_known_names(rows, HeaderLayout(layout.preamble, layout.header, []))
    counts = header_counts if any(header_counts) else counts
    start = counts.index(max(counts))
    end = start + 1
    for row, subheader in zip(rows[end:], layout.subheaders, strict=False):
        if not any(row) or not {"", *subheader}.issuperset(row):
            break
        end += 1
    return HeaderLayout(rows[:start], rows[start], rows[start + 1 : end])


def _find_table_start(rows: list[Row], classifier: _RowClassifier) -> int:
    """Return the index of the best header candidate, or else of the first data row."""
    header_scores: dict[int, tuple[int, int, bool]] = {}
    data_indices: list[int] = []
    follows_data = False
    for index, row in enumerate(rows):
        if not any(row):
            follows_data = False
        elif classifier.is_sparse(row):
            if notation.is_number(row[0]) and len(row) >= classifier.median_cell_count:
                data_indices.append(index)
        elif not follows_data and classifier.is_header(row):
            # Rows of group names or units have fewer distinct cells; an empty row follows a title.
            has_row_below = any(map(any, rows[index + 1 : index + 2]))
            texts, _ = classifier.split_text_and_values(row)
            header_scores[index] = len(set(row) - {""}), len(texts), has_row_below
            if classifier.is_full(row) and has_row_below and not classifier.value_columns:
                break
        else:
            data_indices.append(index)
            follows_data = classifier.is_full(row) and not row[0].endswith(":")
        if len(data_indices) + len(header_scores) > 8:
            break
    if header_scores:
        best = max(header_scores, key=header_scores.__getitem__)
        if not data_indices or best < data_indices[0] or classifier.is_full(rows[best]):
            return best
    return data_indices[0] if data_indices else next(i for i, row in enumerate(rows) if any(row))


def _get_cell(row: Row, index: int) -> str:
    """Return `row[index]`, or "" if it is out of range or a missing-value marker."""
    cell = row[index] if index < len(row) else ""
    return "" if cell.lower() in notation.NUMERIC_MISSING_MARKERS else cell


def make_default_column_name(index: int) -> str:
    """Return the name of an unnamed column at the 0-based `index`: "column_1" for 0."""
    return f"column_{index + 1}"


def make_unique_names(header: Row, column_count: int) -> tuple[list[str], list[str]]:
    """Return `column_count` unique names from `header`, and those that got a numeric suffix."""
    cells = [normalize_text(cell) for cell in header] + [""] * (column_count - len(header))
    reserved = set(cells)
    names: dict[str, None] = {}
    suffixed = []
    for index, cell in enumerate(cells):
        name = stem = cell or make_default_column_name(index)
        suffix = 1
        while name in names or (name != cell and name in reserved):
            suffix += 1
            name = f"{stem}_{suffix}"
        names[name] = None
        if cell and name != cell:
            suffixed.append(name)
    return list(names), suffixed
