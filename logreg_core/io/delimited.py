"""Readers for delimited text and ARFF. The first lines determine how the whole file is parsed."""

import codecs
import re
from collections import Counter
from dataclasses import replace
from itertools import chain

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from logreg_core.errors import Finding, Fix, InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io import header, limits
from logreg_core.io.cells import ColumnStyle, RawColumn, find_matching_rows
from logreg_core.io.csv_parser import Dialect, detect_dialect, parse_columns, parse_rows
from logreg_core.io.grid import Grid, build_grid_from_arrow, make_no_rows_error, quote_excerpt
from logreg_core.io.header import HeaderLayout, Row
from logreg_core.io.notation import detect_decimal_mark
from logreg_core.io.table import Table

_ARFF_ATTRIBUTE_REGEX = re.compile(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.)""")
# chardet is wrong far more often on tables if it may choose among all its encodings.
_CANDIDATE_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "gb18030", "cp932", "cp949", "big5"),
]
_ENCODING_SAMPLE_BYTES = 200_000
_NON_ASCII_WORD_REGEX = re.compile(rb"[\x80-\xff][@-~\x80-\xff]|[A-Za-z][\x80-\xff]")


def read_delimited(
    content: bytes, settings: ReadingSettings, training_table: Table | None = None
) -> Grid:
    """Parse the CSV-like `content`, detecting its encoding, dialect, header and decimal mark.

    `settings` override the detection. For a file to score, `training_table` guides it.
    """
    training_layout = training_table.layout if training_table else None
    encoding = settings.encoding or _detect_encoding(content)
    expected_encoding = (training_table.reading if training_table else settings).encoding
    # A few rows suffice to rule out Unicode, but seldom to identify the code page.
    is_unicode = encoding.startswith("utf")
    if expected_encoding and not (is_unicode or expected_encoding.startswith("utf")):
        encoding = expected_encoding
    text = _transcode_to_utf8(content, encoding)
    is_large = len(text) > limits.HEAD_BYTES
    head = text[: limits.HEAD_BYTES].splitlines(keepends=True)
    head = head[: min(header.HEAD_ROW_COUNT, max(1, len(head) - is_large))]
    lines = [line.decode(errors="replace").rstrip("\r\n") + "\n" for line in head]
    separator = settings.separator or _match_training_separator(lines, training_table)
    dialect = detect_dialect(lines[settings.skip_rows or 0 :], separator)
    rows, line_offsets = parse_rows(lines, dialect)
    limits.check_table_size(0, max(map(len, rows), default=0) - 1)  # allow a trailing separator
    layout = header.detect_header_layout(rows, settings, training_layout)
    # A "sep=;" line was split at the separator that it declares; findings quote it whole.
    if layout.preamble[:1] == [["sep=", ""]]:
        layout.preamble[0] = [f"sep={dialect.separator}"]
    data_rows = [row for row in rows[layout.data_start :] if any(row)]
    if not data_rows:
        raise make_no_rows_error()

    modal_count = Counter(map(len, data_rows)).most_common(1)[0][0]
    if not training_table or (training_layout and (training_layout.header or [""])[0] == ""):
        layout = _add_row_name_column(layout, data_rows, modal_count)
    column_count = len(layout.header) if layout.header else modal_count
    data_offset = sum(map(len, head[: line_offsets[layout.data_start]]))
    sample_columns = zip(*(row for row in data_rows if len(row) == modal_count), strict=True)
    dictionary_columns = {
        index
        for index, cells in enumerate(sample_columns)
        if is_large and len(set(cells)) < len(cells) / 5
    }
    table, field_counts = parse_columns(
        text, data_offset, dialect, max(column_count, modal_count), dictionary_columns
    )
    columns = table.columns[:column_count]
    if excess := table.columns[column_count:]:
        # Trailing separators don't count as fields.
        padded_rows = find_matching_rows(excess, [""] * len(excess))
        field_counts[padded_rows] = field_counts[padded_rows].clip(max=column_count)
        if training_table:  # the scored file is exported with all its input, so keep the excess
            strings = [column.cast(pa.string()) for column in (columns[-1], *excess)]
            merged = pc.binary_join_element_wise(*strings, dialect.separator)
            columns[-1] = pc.if_else(field_counts > column_count, merged, strings[0])
    has_quotes = dialect.quote.encode() in text
    findings = _report_stray_quotes(columns, dialect.separator) if has_quotes else []
    if encoding != expected_encoding and not is_unicode:
        findings.append(_report_detected_encoding(encoding, rows))
    detected = {"sheet": None, "encoding": encoding, "separator": dialect.separator}
    settings = settings.model_copy(update=detected)
    decimal = detect_decimal_mark(chain.from_iterable(data_rows), dialect.separator)
    return Grid("text", columns, layout, decimal, settings, (), tuple(findings), field_counts)


def read_arff(content: bytes, settings: ReadingSettings) -> Grid:
    """Parse `content` as dense Weka ARFF: attribute declarations, then comma-separated rows."""
    text = re.sub(rb"(?m)^[ \t]*%.*", b"", _transcode_to_utf8(content, _detect_encoding(content)))
    declarations, *sections = re.split(rb"(?im)^\s*@data\s*$", text, maxsplit=1)
    attributes = _ARFF_ATTRIBUTE_REGEX.findall(declarations.decode())
    if not attributes or not sections or not (data := sections[0].strip()):
        raise make_no_rows_error()
    if data.startswith(b"{") or re.search(rb"(?im)^\s*@end\s", declarations):
        raise InputError("The file is sparse or relational ARFF. Save it from Weka as CSV.")
    dialect = Dialect(",", "'" if b"'" in data and b',"' not in data else '"', "\\")
    table, field_counts = parse_columns(data, 0, dialect, len(attributes))
    names = [name.strip("'\"") for name, _ in attributes]
    nominal_styles = {
        name: ColumnStyle(is_categorical=True)
        for name, (_, type_prefix) in zip(names, attributes, strict=True)
        if type_prefix == "{"
    }
    grid = build_grid_from_arrow("ARFF", table.rename_columns(names), settings, nominal_styles)
    return replace(grid, field_counts=field_counts)


def _detect_encoding(content: bytes) -> str:
    """Return the codec name of `content`, such as "utf_8"; raise InputError if it is binary."""
    has_null_bytes = content.count(0, 0, 200) > 1  # UTF-16 or binary
    encoding = chardet.detect(
        content[:_ENCODING_SAMPLE_BYTES] if has_null_bytes else _sample_words(content),
        include_encodings=_CANDIDATE_ENCODINGS,
        compat_names=False,
        empty_input_encoding="utf-8" if content.isascii() else "cp1252",
    )["encoding"]
    if encoding is None:
        raise InputError("The file is binary, and not a table. Save it as CSV or Excel.")
    return codecs.lookup(encoding).name.removesuffix("-sig").replace("-", "_")


def _sample_words(content: bytes) -> bytes:
    """Return a sample of cells with letters, since digits mislead chardet; b"" if all is ASCII."""
    if content.isascii() or not (first_non_ascii := re.search(rb"[\x80-\xff]", content)):
        return b""
    start = content.rfind(b"\n", 0, first_non_ascii.start()) + 1
    lines = content[start : content.find(b"\n", start + _ENCODING_SAMPLE_BYTES) + 1 or None]
    cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", lines))
    words = list(filter(_NON_ASCII_WORD_REGEX.search, cells))
    return b" ".join(words + list(filter(bytes.isalpha, cells))[: len(words)])


def _transcode_to_utf8(content: bytes, encoding: str) -> bytes:
    """Return `content` converted from `encoding` to UTF-8; raise InputError if that fails."""
    reset = Fix("Guess the encoding", {"encoding": None})
    try:
        if encoding == "utf_8" and content.isascii():
            return content
        # Windows accepts the few bytes that its code pages leave undefined.
        errors = "replace" if encoding.startswith("cp125") else "strict"
        return content.decode(encoding, errors).lstrip("\ufeff").encode()
    except UnicodeError as error:
        message = f"The file is not written in the encoding {encoding}. Choose another encoding."
        raise InputError(message, reset) from error
    except (LookupError, ValueError) as error:
        message = f"There is no text encoding called {quote_excerpt(encoding)}. Choose another."
        raise InputError(message, reset) from error


def _match_training_separator(lines: list[str], table: Table | None) -> str | None:
    """Return the separator of `table` if it splits `lines` into a known column name, or None."""
    if not table or not table.layout or not (separator := table.reading.separator):
        return None
    rows = [[cell.strip('" \n') for cell in line.split(separator)] for line in lines]
    has_known_name = separator != " " and any(header.count_known_names(rows, table.layout))
    return separator if has_known_name else None


def _add_row_name_column(layout: HeaderLayout, rows: list[Row], field_count: int) -> HeaderLayout:
    """Prepend an empty header cell if `rows` start with row names, which R leaves unnamed."""
    is_last_field_used = any(row[-1] for row in rows if len(row) == field_count)
    is_first_field_unique = len({row[0] for row in rows}) == len(rows)
    names = layout.header
    if names and field_count == len(names) + 1 and is_last_field_used and is_first_field_unique:
        return replace(layout, header=["", *names])
    return layout


def _report_detected_encoding(encoding: str, rows: list[Row]) -> Finding:
    """Return a note that the file was decoded as `encoding`, quoting a non-ASCII cell if any."""
    cell = next((cell for row in rows for cell in row if not cell.isascii()), None)
    example = f", which gives {quote_excerpt(cell)}" if cell else ""
    summary = f"The file is not UTF-8, and was read as {encoding}{example}."
    advice = "If letters look garbled, choose its encoding."
    return Finding("encoding", "note", summary, advice=advice)


def _report_stray_quotes(columns: list[RawColumn], separator: str) -> list[Finding]:
    """Return a warning if a cell contains a whole row, as between two stray quotes, or []."""
    if separator == " " or len(columns) < 2:
        return []
    escaped = rf"\x{ord(separator):02x}"
    row_pattern = rf"\n(?:[^\n{escaped}]*{escaped}){{{min(len(columns) - 1, 100)}}}[^\n]*\n"
    for column in columns:
        chunks = [getattr(chunk, "dictionary", chunk) for chunk in column.chunks]
        cells = pa.chunked_array(chunks, pa.string())
        multiline = cells.filter(pc.match_substring(cells, "\n"))
        if len(matches := multiline.filter(pc.match_substring_regex(multiline, row_pattern))):
            cell = quote_excerpt(matches[0].as_py())
            summary = f"The quoted cell {cell} spans lines that look like rows of their own."
            advice = "If they are, remove the stray quote in the file."
            return [Finding("stray-quote", "warning", summary, advice=advice)]
    return []
