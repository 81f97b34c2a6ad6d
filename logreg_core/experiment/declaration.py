"""The declaration of a setting, from which its widget, link key, option and docs are derived."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

from logreg_core.limits import MAX_TERMS

MAX_SEED = 2**31 - 1
SHA256_PATTERN = r"^([0-9a-f]{64})?$"
Names = Annotated[tuple[str, ...], Field(max_length=2 * MAX_TERMS)]
_CONSTRAINT_NAMES = ("ge", "gt", "le", "min_length", "max_length", "pattern")


class Settings(BaseModel):
    """The base of every section. Field names are keys of links and saved files: keep them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Declaration:
    """The default, constraints, label and control of one setting."""

    default: Any  # None means that the value is chosen automatically
    label: str  # empty for a setting that has no control
    help: str  # one sentence: the tooltip, and the help of its command-line option
    bounds: Mapping[str, Any]  # constraints for pydantic's `Field`
    # The default up to each format version, where it differs from `default`. A new default, or a
    # new setting that changes results, needs an entry.
    legacy_defaults: Mapping[int, Any] = field(default_factory=dict)
    options: Mapping[Any, str] = field(default_factory=dict)  # the allowed values, with labels
    suggestions: Mapping[Any, str] = field(default_factory=dict)  # common values, with labels
    steps: Sequence[Any] = ()  # the values that its slider offers
    is_percent: bool = False  # a fraction that is displayed as a percentage
    none_label: str = "auto"
    is_list: bool = False  # a list of strings, so a link repeats its key
    column_reference: Literal["name", "pair"] | None = None  # a pair is "column=value"
    cli_option: str = ""  # of `logreg-lab check`: "--l2 X", "--features COL ..." or "--header"
    disabled_value: Any = None  # the value that "--no-…" sets, where detection can be disabled

    def get_default(self, version: int) -> Any:
        """Return the setting's default in a link or saved file of format `version`."""
        legacy = (value for last, value in sorted(self.legacy_defaults.items()) if version <= last)
        return next(legacy, self.default)

    def format_value(self, value: Any) -> str:
        """Return `value` as this setting's control displays it."""
        if value is None:
            return self.none_label
        if isinstance(value, bool):
            return "on" if value else "off"
        if isinstance(value, float):
            text = f"{value:,.7g}" if value >= 1000 else f"{value:g}"
            text = f"{Decimal(text):f}" if 1e-6 <= value < 1e-4 else text  # 0.00001, not 1e-05
            return f"{100 * value:g}%" if self.is_percent else text
        if isinstance(value, tuple):
            return ", ".join(map(str, value)) or "none"
        label = {**self.options, **self.suggestions}.get(value)
        return label or (f"{value:,}" if isinstance(value, int) else str(value))

    def validate_option(self, value: Any) -> Any:
        """Return `value`, or raise a pydantic error if `options` is set and excludes it."""
        if self.options and value not in (*self.options, self.default):
            allowed = " or ".join(f"“{option}”" for option in self.options)
            raise PydanticCustomError("option", f"Input should be {allowed}")
        return value


def declare_setting(default: Any, label: str, help: str, **attributes: Any) -> Any:
    """Return a pydantic field that carries a `Declaration` with `default`, `label` and `help`.

    `attributes` are its other fields, and pydantic constraints such as `ge` and `max_length`.
    """
    bounds = {name: attributes.pop(name) for name in _CONSTRAINT_NAMES if name in attributes}
    declaration = Declaration(default, label, help, bounds, **attributes)
    field_info = Field(default, **bounds)
    field_info.metadata += [declaration, AfterValidator(declaration.validate_option)]
    return field_info


declare_list = partial(declare_setting, is_list=True)
declare_column = partial(declare_setting, column_reference="name")
declare_columns = partial(declare_list, column_reference="name")


def get_declarations(section: type[Settings]) -> dict[str, Declaration]:
    """Return the declaration of each field of `section`, by setting name."""
    return {
        name: next(item for item in field_info.metadata if isinstance(item, Declaration))
        for name, field_info in section.model_fields.items()
    }
