"""Upper limits on input size. docs/files.md lists them for users."""

MAX_BYTES = 200 * 1024**2
MAX_ROWS = 2_000_000
MAX_TERMS = 500
MAX_CLASSES = 50
MAX_CELLS = 100_000_000  # rows × terms: 800 MB as float64
MAX_DRAWN_POINTS = 5_000
MAX_REFIT_NEWTON_STEPS = 100  # for a refit that must converge
MAX_COLUMNS = 5_000
MAX_UNPACKED_BYTES = 4 * MAX_BYTES  # of an archive, a workbook or a Parquet file
MAX_SHEET_CELLS = 20_000_000  # the cells of a sheet or of JSON pass through Python objects
MAX_EXCEL_CELLS = 3_000_000  # of an export, which takes seconds per million cells
