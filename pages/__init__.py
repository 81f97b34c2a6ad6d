"""The Streamlit front end: one module per page."""
