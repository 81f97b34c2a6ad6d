"""Widgets that are bound to settings, and the escaping of user text for Streamlit's labels."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st
from pydantic import ValidationError

from logreg_core.charts.setting_controls import build_control_spec
from logreg_core.errors import Fix
from logreg_core.experiment.conflicts import Conflict
from logreg_core.experiment.settings import SETTINGS
from pages.ui import assets, session_state

_WORD_JOINER = "\u2060"
_STORED: Any = object()  # the default `current_value`: the experiment's value, not an inferred one


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with its Markdown, LaTeX, emoji codes and arrows disabled."""
    # Emoji codes, arrows and bare links are matched after unescaping, so split them invisibly.
    pattern = r"(:(?=\S)|@|www(?=\.)|[<-](?=[->])|[<>~](?==(\s|$)))"
    text = re.sub(pattern, rf"\1{_WORD_JOINER}", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


class SettingWidgets:
    """Renders widgets that display a setting of the session's experiment and update it.

    `name` is a key of SETTINGS, `current_value` overrides the displayed value, and `kwargs` go to
    Streamlit. The value is also the widget's default, which the browser shows if it is remounted.
    """

    def __init__(self, conflicts: Mapping[str, Conflict] | None = None) -> None:
        """`conflicts` disables settings or single options, with the reason as their tooltip."""
        self.session = session_state.get_session()
        self.conflicts = conflicts or {}

    def render_live_controls(self, *names: str, **menus: tuple[Sequence[Any], Any]) -> None:
        """Render JavaScript controls for the settings `names`, which update boards during a drag.

        `menus` has the (options, value) of each setting whose options depend on the data.
        """
        specs = []
        for name in names:
            options, value = menus.get(name, (None, _STORED))
            value, options = self._get_value(name, value), self._get_options(name, options)
            spec = build_control_spec(name, value, options)
            if (conflict := self.conflicts.get(name)) and conflict.option:
                spec["disabled_label"] = conflict.reason  # a phone has no tooltips
            specs.append(spec | self._get_help_and_disabled(name))
        if specs:
            data = {"assets": assets.get_url_prefix(), "settings": specs}
            mount = assets.register_component("controls", "mount.js")
            mount(key=f"controls.{names[0]}", data=data | self.session.build_event_context())

    def render_selectbox(
        self,
        name: str,
        options: Sequence[Any] | None = None,
        current_value: Any = _STORED,
        format_option: Callable[[Any], str] | None = None,
        **kwargs: Any,
    ) -> Any:
        """Render a menu for the setting `name`, and return the selected option.

        `options` and `format_option` default to those that the setting declares.
        """
        options, value = self._get_selection(name, options, current_value)
        kwargs |= {"format_func": format_option or SETTINGS[name].format_value}
        binding = self._bind_setting(name, value)
        st.selectbox(options=options, index=options.index(value), **binding | kwargs)
        return value

    def render_segmented_control(self, name: str) -> str:
        """Render unlabelled segments for the setting `name`, and return the selected option."""
        options, value = self._get_selection(name, None, _STORED)
        st.segmented_control(
            options=options,
            format_func=SETTINGS[name].options.__getitem__,
            default=value,
            required=True,
            label_visibility="collapsed",
            **self._bind_setting(name, value),
        )
        return value

    def render_multiselect(
        self, name: str, options: Sequence[str], current_value: Any = _STORED, **kwargs: Any
    ) -> None:
        """Render a multiselect for the setting `name`, with `options` and any selected values."""
        selected = list(self._get_value(name, current_value) or ())
        options = [*options, *(value for value in selected if value not in options)]
        kwargs = self._bind_setting(name, selected, tuple) | {"placeholder": "None"} | kwargs
        st.multiselect(options=options, default=selected, **kwargs)

    def render_toggle(self, name: str, current_value: Any = _STORED) -> None:
        """Render a toggle for the Boolean setting `name`."""
        is_on = bool(self._get_value(name, current_value))
        st.toggle(value=is_on, **self._bind_setting(name, is_on))

    def render_number_input(self, name: str, current_value: Any = _STORED, **kwargs: Any) -> None:
        """Render an input within the bounds of the setting `name`, in percent if it declares so."""
        is_percent, bounds = SETTINGS[name].is_percent, SETTINGS[name].bounds
        value, factor = self._get_value(name, current_value), 100 if is_percent else 1
        cast = type(value)
        low, high = (cast(bounds[key] * factor) if key in bounds else None for key in ("ge", "le"))
        value = round(value * factor, 9) if is_percent else value
        binding = self._bind_setting(name, value, lambda v: round(v / 100, 11) if is_percent else v)
        style: dict[str, Any] = {"format": "%g", "step": 1.0} if cast is float else {}
        st.number_input(value=value, min_value=low, max_value=high, **binding | style | kwargs)

    def render_toggle_button(self, name: str, off_label: str, icon: str) -> None:
        """Render a button with `icon` that inverts setting `name`, labelled `off_label` if on."""
        setting, is_on = SETTINGS[name], self.session.experiment[name]
        toggle = partial(self.session.update_settings, **{name: not is_on})
        label = off_label if is_on else setting.label
        st.button(label, f"switch.{setting.label}", setting.help, toggle, icon=icon)

    def render_fix_button(self, fix: Fix, key: str, **kwargs: Any) -> None:
        """Render a button under `key` that applies the setting changes of `fix`."""
        apply_fix = partial(self.session.update_settings, **fix.changes)
        st.button(escape_markdown(fix.label), key, on_click=apply_fix, **kwargs)

    def _get_value(self, name: str, current_value: Any) -> Any:
        """Return the value to display for setting `name`, or a conflict's fallback if disabled."""
        conflict = self.conflicts.get(name)
        value = self.session.experiment[name] if current_value is _STORED else current_value
        return conflict.fallback if conflict and conflict.option in (None, value) else value

    def _get_options(self, name: str, options: Sequence[Any] | None) -> list[Any]:
        """Return `options`, or else those of setting `name`, without one that is disabled."""
        disabled = self.conflicts[name].option if name in self.conflicts else None
        return [v for v in options or SETTINGS[name].options if not disabled or v != disabled]

    def _get_selection(
        self, name: str, options: Sequence[Any] | None, current_value: Any
    ) -> tuple[list[Any], Any]:
        """Return the enabled options and the selected one, which falls back to the first."""
        options, value = self._get_options(name, options), self._get_value(name, current_value)
        return options, value if value in options else options[0]

    def _get_help_and_disabled(self, name: str) -> dict[str, Any]:
        """Return the `help` and `disabled` widget arguments for the setting `name`."""
        if conflict := self.conflicts.get(name):
            return {"help": conflict.reason, "disabled": conflict.option is None}
        return {"help": SETTINGS[name].help, "disabled": False}

    def _bind_setting(
        self, name: str, value: Any, parse: Callable[[Any], Any] = lambda v: v
    ) -> dict[str, Any]:
        """Return the arguments of a widget that shows `value` and stores `parse` of its input."""
        label = SETTINGS[name].label

        def update_setting(widget_value: Any) -> None:
            try:
                self.session.update_settings(**{name: parse(widget_value)})
            except ValidationError:
                session_state.get_session().notices = [f"“{label}” can't take that value."]

        binding = session_state.bind_widget(f"setting.{name}", value, update_setting)
        return {"label": label, **self._get_help_and_disabled(name), **binding}


def render_lazy_expander(
    label: str, key: str, render_content: Callable[[], None], expanded: bool = False
) -> None:
    """Render an expander with `label` and `key` that calls `render_content` only while open."""
    with (expander := st.expander(label, expanded, key=key, on_change="rerun")):
        if expander.open:
            render_content()
