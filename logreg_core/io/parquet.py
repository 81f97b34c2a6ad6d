"""Reader for Parquet files."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from logreg_core.experiment.settings.reading import ReadingSettings
from logreg_core.io.cells import ColumnStyle
from logreg_core.io.grid import Grid, build_grid_from_arrow
from logreg_core.io.limits import check_table_size, check_uncompressed_size


def read_parquet(content: bytes, settings: ReadingSettings) -> Grid:
    """Parse Parquet `content`. With `settings.interpret`, restore pandas categories and index."""
    metadata = pq.read_metadata(pa.BufferReader(content))
    check_table_size(metadata.num_rows, metadata.num_columns)
    row_groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_uncompressed_size(sum(group.total_byte_size for group in row_groups))
    # With dictionary encoding, a long string that many rows share is decompressed only once.
    paths = [metadata.schema.column(index).path for index in range(metadata.num_columns)]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=paths).read()

    pandas_metadata: dict[str, Any] = (settings.interpret and table.schema.pandas_metadata) or {}
    styles = {
        column["field_name"]: ColumnStyle(is_categorical=True)
        for column in pandas_metadata.get("columns", [])
        if column["pandas_type"] == "categorical"
    }
    for index in reversed(pandas_metadata.get("index_columns", [])):
        if index in table.column_names:
            name, values = index, table[index]
            table = table.drop_columns(name)
        elif isinstance(index, dict) and index["name"]:  # a RangeIndex has no stored column
            name = str(index["name"])
            values = pa.array(index["start"] + index["step"] * np.arange(len(table)))
        else:
            continue
        table = table.add_column(0, name, values)
        styles.setdefault(name, ColumnStyle(is_index=True))
    return build_grid_from_arrow("Parquet", table, settings, styles)
