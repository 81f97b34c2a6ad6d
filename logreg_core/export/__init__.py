"""Exports: HTML fragments and pages, spreadsheets, the notebook view and the sklearn script."""
