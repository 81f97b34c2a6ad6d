"""The entry point and routes of Logreg Lab: `streamlit run app.py`."""

import streamlit as st

from pages.ui import assets, preview_route, startup


def main() -> None:
    """Render the page that the URL selects. Streamlit calls this on every rerun."""
    # Imported here so that the port opens sooner; `startup` preloads them in a thread.
    from pages.ui import layout, navigation

    st.set_page_config(
        page_title="Logreg Lab", page_icon=assets.read_static_file("icon.svg"), layout="wide"
    )
    layout.render_app(st.navigation(navigation.build_pages(), position="top"))


# With a callable, a deep link on a cold server runs `main`, and not the page's file by itself.
app = st.App(
    main, routes=[preview_route.build_route(), assets.build_route()], lifespan=startup.lifespan
)
