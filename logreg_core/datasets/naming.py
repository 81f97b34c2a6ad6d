"""From the names that someone typed to the table's own."""

from collections.abc import Collection

from logreg_core.errors import Fix, InputError
from logreg_core.experiment.settings import ColumnSettings
from logreg_core.experiment.settings.columns import FREQUENCY_SETTINGS
from logreg_core.formatting import format_list
from logreg_core.io.spelling import match_name

_LISTS = ("features", "categorical", "zero_is_missing", "split_by", "log", "bend", "interaction")


def resolve_setting_columns(choices: ColumnSettings, columns: Collection[str]) -> ColumnSettings:
    changes: dict[str, object] = {}
    for setting in (*_LISTS, "target", *FREQUENCY_SETTINGS):
        if not (wanted := getattr(choices, setting)):
            continue
        undo = Fix("Go back to the default", {setting: getattr(ColumnSettings(), setting)})
        if setting in _LISTS:
            names = resolve_column_names(wanted, columns, undo)
            changes[setting] = tuple(names if setting == "interaction" else dict.fromkeys(names))
        else:
            [changes[setting]] = resolve_column_names([wanted], columns, undo)
    return choices.model_copy(update=changes)


def resolve_column_names(wanted: Collection[str], columns: Collection[str], undo: Fix) -> list[str]:
    known = list(columns)
    found = {name: name if name in columns else match_name(name, known) for name in wanted}
    if unknown := [name for name, match in found.items() if match is None]:
        raise InputError(
            f"The table has no column {format_list(unknown)}. "
            f"Its columns are {format_list(known, 12)}.",
            undo,
        )
    return [str(found[name]) for name in wanted]
