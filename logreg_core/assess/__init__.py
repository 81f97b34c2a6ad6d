"""Evaluation that needs only labels and scores: threshold sweep, intervals, goals, calibration."""
