"""Credits and licences of the bundled sample datasets, shown wherever their data is."""

from markupsafe import Markup

from logreg_core.experiment.settings import DataSettings
from logreg_core.export import markup

_LICENCE_URLS = {
    "CC0 1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
    "CC BY 4.0": "https://creativecommons.org/licenses/by/4.0/",
    "Public domain": "https://www.statsmodels.org/stable/datasets/generated/anes96.html",
}
_UCI = "UCI Machine Learning Repository"
# Each sample's authors, DOI and licence.
_ATTRIBUTIONS = {
    "penguins": (
        "Horst, Hill and Gorman; Palmer Station LTER",
        "10.5281/zenodo.3960218",
        "CC0 1.0",
    ),
    "iris": (f"Anderson and Fisher; {_UCI}", "10.24432/C56C76", "CC BY 4.0"),
    "wine": (f"Aeberhard and Forina; {_UCI}", "10.24432/C5PC7J", "CC BY 4.0"),
    "breast-cancer": (
        f"Wolberg, Mangasarian, Street and Street; {_UCI}",
        "10.24432/C5DW2B",
        "CC BY 4.0",
    ),
    "election": (
        "The American National Election Studies",
        "10.3886/ICPSR06896.v6",
        "Public domain",
    ),
}


def render_attribution(data: DataSettings) -> Markup:
    """Return a paragraph that credits the dataset that `data` selects; empty for a user's file."""
    if data.source not in _ATTRIBUTIONS:
        return markup.render_paragraph("The data is made up.", muted=True) * data.is_generated
    authors, doi, licence = _ATTRIBUTIONS[data.source]
    link = Markup('<a href="{}" target="_blank" rel="noopener">{}</a>')
    return markup.render_paragraph(
        f"Data: {authors}, ",
        link.format(f"https://doi.org/{doi}", f"doi:{doi}"),
        f", with columns and classes renamed. {licence}, ",
        link.format(_LICENCE_URLS[licence], _LICENCE_URLS[licence]),  # legible when printed
        muted=True,
    )
