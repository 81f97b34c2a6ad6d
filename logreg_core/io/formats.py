"""Format detection, decompression, and dispatch to the format's reader.

Formats are identified by their first bytes, because file extensions are often wrong.
"""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from typing import Any

from logreg_core.errors import InputError
from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io.delimited import read_arff, read_delimited
from logreg_core.io.grid import Grid, record_sheet_choice, resolve_sheet_name
from logreg_core.io.json_records import read_json
from logreg_core.io.limits import check_uncompressed_size
from logreg_core.io.table import Table
from logreg_core.limits import MAX_UNPACKED_BYTES

_MAX_ARCHIVE_DEPTH = 2  # such as an R file, which is compressed, in a zip archive
_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_SIGNATURES = {
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "compressed": rb"\x1f\x8b|BZh[1-9]1AY&SY|\xfd7zXZ\0",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1[^0-9A-Za-z].*\0",
    "SPSS": rb"\$FL[23]@",
    "SPSS portable": rb".{0,200}SPSS PORT FILE",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "R": rb"RD[XA][23]\r?\n|X\n\0\0\0|A\r?\n[23]\r?\n[0-9]{6}\r?\n",
    "JSON": _TEXT_START + rb'(?:\[\s*)?\{\s*"|' + _TEXT_START + rb"\[\s*[\[\]]",
    "ARFF": _TEXT_START + rb"(?:%[^\n]*+\s*+)*+(?i:@relation)\s",
}
_UNSUPPORTED_SIGNATURES = {
    "a PDF document": rb"%PDF",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP",
    "a web page": _TEXT_START + rb"(?:<\?xml[^>]*>\s*)?<(?i:!doctype html|html|table|head|meta)",
    "XML": _TEXT_START + rb"<\?xml",
    "a rich text document": rb"\{\\rtf",
    "R data in a machine's own byte order": rb"RDB[23]\n|B\n[\x02\x03]\0\0\0",
    "an SQLite database": rb"SQLite format 3\0",
    "an Access database": rb"\0\x01\0\0Standard (?:Jet|ACE)",
    "a MATLAB file": rb"MATLAB [0-9.]+ MAT",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02]",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a Feather or Arrow file": rb"ARROW1\0|FEA1\0",
    "an Avro file": rb"Obj\x01",
    "a SAS catalog": rb"\0{12}\xc2\xea\x81\x63",
    "a SAS CPORT file": rb"\*\*COMPRESSED\*\*",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a Zstandard archive": rb"\x28\xb5\x2f\xfd",
    "a tar archive": rb".{257}ustar[\0 ]",
    "a program": rb"\x7fELF|MZ\x90\0",
}
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f": gzip.open, b"B": bz2.open, b"\xfd": lzma.open}
_UNSUPPORTED_ZIP_MEMBERS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
}
_TABLE_EXTENSION_REGEX = re.compile(
    r"\.(csv|tsv|tab|txt|data?|xls[xm]?|ods|parquet|z?sav|por|dta|sas7bdat|xpt|rda|rdata|rds|arff"
    r"|jsonl?|ndjson|gz)$",
    re.IGNORECASE,
)


def read_grid(
    content: bytes, settings: ReadingSettings, training_table: Table | None = None, depth: int = 0
) -> Grid:
    """Detect the format of `content`, unpack it if necessary, and parse it into a Grid.

    `settings` override the detection. For a file to score, `training_table` guides it.
    `depth` is the number of enclosing archives.
    """
    if description := _match_signature(_UNSUPPORTED_SIGNATURES, content):
        message = f"The file is {description}. Save its table as CSV or Excel, and use that."
        raise InputError(message)
    file_format = _match_signature(_SIGNATURES, content)
    if file_format == "workbook" or (file_format == "zip" and _is_workbook(content)):
        from logreg_core.io.workbook import read_workbook

        return read_workbook(content, settings, training_table)
    if file_format in ("zip", "compressed") and depth == _MAX_ARCHIVE_DEPTH:
        raise InputError("The file holds archives within archives. Unpack it first.")
    if file_format == "compressed":
        return read_grid(_decompress(content), settings, training_table, depth + 1)
    if file_format == "zip":
        member, name, names = _extract_zip_table(content, settings.sheet)
        # With several members, `sheet` selects the member and not a sheet within it.
        member_settings = settings.model_copy(update={"sheet": None} if len(names) > 1 else {})
        grid = read_grid(member, member_settings, training_table, depth + 1)
        return record_sheet_choice(grid, name, names, is_default=settings.sheet is None)
    # Version 1 parsed ARFF as delimited text, and its links store the separator that it detected.
    is_legacy_arff = file_format == "ARFF" and settings.separator and not settings.interpret
    if file_format is None or is_legacy_arff:
        return read_delimited(content, settings, training_table)
    if file_format == "ARFF":
        return read_arff(content, settings)
    if file_format == "JSON":
        return read_json(content, settings)
    if file_format == "Parquet":
        from logreg_core.io.parquet import read_parquet

        return read_parquet(content, settings)
    from logreg_core.io.statistical import read_r_data, read_with_pyreadstat

    if file_format == "R":
        return read_r_data(content, settings)
    return read_with_pyreadstat(file_format, content, settings)


def _match_signature(signatures: dict[str, bytes], content: bytes) -> str | None:
    """Return the first key of `signatures` whose pattern starts `content`, or None."""
    head = content[:100_000]
    matches = (name for name, pattern in signatures.items() if re.match(pattern, head, re.DOTALL))
    return next(matches, None)


def _decompress(content: bytes) -> bytes:
    """Return gzip, bzip2 or xz `content` decompressed; raise InputError above the size limit."""
    output = io.BytesIO()
    with _DECOMPRESSORS[content[:1]](io.BytesIO(content)) as stream:
        while block := stream.read(MAX_UNPACKED_BYTES // 100):
            output.write(block)
            check_uncompressed_size(output.tell())
    return output.getvalue()


def _is_workbook(content: bytes) -> bool:
    """Return whether the zip `content` is .xlsx or .ods; raise InputError for other documents."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
    for name, description in _UNSUPPORTED_ZIP_MEMBERS.items():
        if name in names:
            raise InputError(f"The file is {description}. Save its table as CSV or .xlsx.")
    return "xl/workbook.xml" in names or "content.xml" in names


def _extract_zip_table(content: bytes, requested: str | None) -> tuple[bytes, str, list[str]]:
    """Return the bytes and name of the `requested` or the largest table, and all table names."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {
            member.filename: member
            for member in archive.infolist()
            if member.file_size and not re.search(r"(^|/)(\.[^/]|__MACOSX)", member.filename)
        }
        names = list(filter(_TABLE_EXTENSION_REGEX.search, members)) or list(members)
        if not names:
            raise InputError("The zip archive is empty. Put a table in it.")
        name = max(names, key=lambda name: ("readme" not in name.lower(), members[name].file_size))
        if requested is not None and len(names) > 1:
            name = resolve_sheet_name(requested, names)
        if members[name].flag_bits & 1:
            raise InputError("The zip archive has a password. Unpack it first.")
        check_uncompressed_size(members[name].file_size)
        return archive.read(name), name, names
