"""`logreg-lab check`: run the dashboard's pipeline, with its defaults, on a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from logreg_core.check import CheckResult, apply_options, load_from_files, run_check
from logreg_core.cli.check_options import get_option_flag
from logreg_core.datasets.dataset import Dataset
from logreg_core.datasets.external_test import make_test_file_changes
from logreg_core.errors import InputError
from logreg_core.experiment.settings import Experiment
from logreg_core.experiment.sources import build_file_settings
from logreg_core.io.read import get_printable_name, read_file_bytes


def check_file(
    path: Path, test_path: Path | None, report_path: Path | None, **options: Any
) -> CheckResult:
    """Return the result for the table at `path`, and write the report to `report_path` if given.

    `test_path` is an optional test set. `options` are settings; None means the default.
    """
    # Validate the options before reading a large file.
    requested = apply_options(Experiment(), options, get_option_flag)
    if test_path and requested.columns.score:
        raise InputError("--score evaluates all rows of one file, so --test-file has no use.")
    if report_path and report_path.suffix.lower() not in (".html", ".htm"):
        raise InputError("--report needs a name that ends in .html.")
    experiment, dataset = _load_files(path, test_path, options)
    result = run_check(experiment, dataset, get_option_flag, record=bool(report_path))
    if report_path:
        from logreg_core.export.report import write_report

        write_report(result, report_path)
    return result


def _load_files(
    path: Path, test_path: Path | None, options: Mapping[str, Any]
) -> tuple[Experiment, Dataset]:
    """Return the experiment and dataset for the files, with the settings `options` applied."""
    # The files' bytes are local to this function, so they are freed before training.
    content = read_file_bytes(path)
    settings = build_file_settings(get_printable_name(path), content)
    files = {settings["file_hash"]: content}
    if test_path:
        test_content = read_file_bytes(test_path)
        settings |= make_test_file_changes(get_printable_name(test_path), test_content)
        files[settings["test_file_hash"]] = test_content
    experiment = apply_options(Experiment().replace_settings(**settings), options, get_option_flag)
    return experiment, load_from_files(experiment, files)
