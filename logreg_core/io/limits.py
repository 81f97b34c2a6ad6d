"""Size limits, checked before a table or a workbook is loaded.

The workbook library allocates a sheet as one dense array, so two distant cells, or one cell
repeated a million times, could exhaust the server's memory. The XML is therefore scanned first.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from posixpath import basename
from xml.etree import ElementTree
from xml.parsers import expat

from logreg_core.errors import InputError
from logreg_core.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_SHEET_CELLS, MAX_UNPACKED_BYTES

BLOCK_BYTES = 4 * 1024**2  # text and XML are parsed in blocks of this size
HEAD_BYTES = 2_000_000  # the prefix of a text file that determines its dialect and header
_NONEMPTY_CELL_REGEX = re.compile(rb'\br=["\']([A-Z]+)([0-9]+)["\'][^<>/]*>')
_SHARED_STRING_INDEX_REGEX = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>([0-9]+)')


def check_table_size(row_count: int, column_count: int, max_cells: int = MAX_CELLS) -> None:
    """Raise InputError if `row_count`, `column_count` or their product exceeds its limit."""
    if row_count > MAX_ROWS:
        raise InputError(f"The table has more than {MAX_ROWS:,} rows. Use a sample of the rows.")
    if column_count > MAX_COLUMNS:
        raise InputError(
            f"The table has more than {MAX_COLUMNS:,} columns. Keep only the columns you need."
        )
    if row_count * column_count > max_cells:
        raise InputError(
            f"The table spans more than {max_cells:,} cells. Use fewer rows or columns."
        )


def check_uncompressed_size(byte_count: int) -> None:
    """Raise InputError if `byte_count` exceeds `MAX_UNPACKED_BYTES`."""
    if byte_count > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The file unpacks to more than {MAX_UNPACKED_BYTES // 1024**2} MB. "
            "Use a sample of the rows, or fewer columns."
        )


def check_excel_sheet_size(content: bytes, sheet_name: str) -> None:
    """Raise InputError if sheet `sheet_name` of the .xlsx file `content` is too large to load."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        shared_strings = b"".join(
            archive.read(name) for name in archive.namelist() if name.endswith("sharedStrings.xml")
        )
        lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", shared_strings)[1:]]
        # Each reference to a shared string is loaded as a copy, which matters only for long ones.
        has_long_strings = max(lengths, default=0) > 200
        for member_name in find_sheet_members(archive, sheet_name):
            row_count = column_count = copied_bytes = 0
            for block in iter_xml_blocks(archive, member_name):
                if cells := _NONEMPTY_CELL_REGEX.findall(block):
                    columns, rows = map(set, zip(*cells, strict=True))
                    row_count = max(row_count, *map(int, rows))
                    column_count = max(column_count, *map(parse_column_letters, columns))
                    check_table_size(row_count - 1, column_count, MAX_SHEET_CELLS)
                if has_long_strings:
                    indices = _SHARED_STRING_INDEX_REGEX.findall(block)
                    copied_bytes += sum(lengths[int(index)] for index in indices)
                    check_uncompressed_size(copied_bytes)


def find_sheet_members(archive: zipfile.ZipFile, sheet_name: str) -> list[str]:
    """Return the members of `archive` that store sheet `sheet_name`; all, if none is declared."""
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheets = (node for node in workbook.iterfind(".//{*}sheet") if node.get("name") == sheet_name)
    ids = {value for sheet in sheets for value in sheet.attrib.values()}
    targets = {basename(link.get("Target", "")) for link in relations if link.get("Id") in ids}
    names = archive.namelist()
    return [name for name in names if basename(name) in targets] or names


def iter_xml_blocks(archive: zipfile.ZipFile, member_name: str) -> Iterator[bytes]:
    """Yield the sheet XML `member_name` of `archive` in blocks that end at a cell boundary."""
    remainder = b""
    with archive.open(member_name) as member:
        while block := member.read(BLOCK_BYTES):
            complete, tag_end, remainder = (remainder + block).rpartition(b"c>")
            yield complete + tag_end
            if len(remainder) > BLOCK_BYTES:
                yield remainder
                remainder = b""
    yield remainder


def parse_column_letters(letters: bytes) -> int:
    """Return the 1-based number of the spreadsheet column `letters`: b"AA" is 27."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def check_open_document_size(archive: zipfile.ZipFile) -> None:
    """Raise InputError if any sheet of the .ods `archive` is too large; all load at once."""
    checker = _OpenDocumentSizeChecker()
    parser = expat.ParserCreate()
    parser.StartElementHandler = checker.handle_start_tag
    parser.CharacterDataHandler = checker.handle_text
    with archive.open("content.xml") as member:
        parser.ParseFile(member)


class _OpenDocumentSizeChecker:
    """Expat handlers that count repeated rows and cells up to the last cell with a value."""

    def __init__(self) -> None:
        self.row = self.column = self.column_count = self.character_count = 0
        self.row_repeats = self.cell_repeats = 1

    def handle_start_tag(self, tag: str, attributes: dict[str, str]) -> None:
        """Update the sheet dimensions for the XML `tag`; raise InputError above the size limit."""
        if tag == "table:table":
            self.row = self.column_count = 0
        elif tag == "table:table-row":
            self.row_repeats = int(attributes.get("table:number-rows-repeated", 1))
            self.row += self.row_repeats
            self.column = 0
        elif tag.endswith("table-cell"):
            self.cell_repeats = int(attributes.get("table:number-columns-repeated", 1))
            self.column += self.cell_repeats
            if any(name.startswith("office:") for name in attributes):
                self.column_count = max(self.column_count, self.column)
                check_table_size(self.row - 1, self.column_count, MAX_SHEET_CELLS)

    def handle_text(self, text: str) -> None:
        """Count the characters of `text`, including repeats; raise InputError above the limit."""
        self.character_count += len(text.strip()) * self.row_repeats * self.cell_repeats
        check_uncompressed_size(self.character_count)
