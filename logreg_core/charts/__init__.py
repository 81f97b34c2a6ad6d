"""Builders of Plotly figures and scenes. The scripts in static/ render them in the browser."""
