import pytest
from pydantic import ValidationError

from logreg_core.experiment.links import apply_valid_settings, parse_link_url, read_link, write_link
from logreg_core.experiment.settings import SETTINGS, Experiment


@pytest.mark.parametrize(
    "name", [name for name in SETTINGS if SETTINGS[name].steps or SETTINGS[name].options]
)
def test_every_slider_step_and_option_is_valid(name):
    for value in [*SETTINGS[name].steps, *SETTINGS[name].options]:
        assert Experiment().replace_settings(**{name: value})[name] == value


@pytest.mark.parametrize("name", [name for name in SETTINGS if SETTINGS[name].options])
def test_unlisted_option_is_rejected(name):
    with pytest.raises(ValidationError, match="should be"):
        Experiment().replace_settings(**{name: "x"})


def test_exactly_the_string_list_settings_declare_is_list():
    experiment, rejected = apply_valid_settings(Experiment(), {name: ["a"] for name in SETTINGS})
    list_settings = {name for name, declaration in SETTINGS.items() if declaration.is_list}
    assert SETTINGS.keys() - rejected == list_settings
    assert read_link(parse_link_url(write_link(experiment).relative_url)) == (experiment, [])
