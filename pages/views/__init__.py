"""The tabs of the Model, Threshold and Training pages, and helpers for the tabs of any page."""
