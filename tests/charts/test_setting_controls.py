import pytest

from logreg_core.charts.setting_controls import build_slider_spec
from logreg_core.experiment.settings import SETTINGS, Experiment


@pytest.mark.parametrize("name", [name for name, setting in SETTINGS.items() if setting.steps])
def test_every_slider_position_is_a_valid_value_with_a_unique_label(name):
    spec = build_slider_spec(name, SETTINGS[name].default)
    assert set(SETTINGS[name].steps) <= set(spec["values"])
    assert len(set(spec["labels"])) == len(spec["values"])
    for value in spec["values"]:
        assert Experiment().replace_settings(**{name: value})[name] == value
