"""The session state, caches, layout and widgets that all pages share."""
