"""Analyses that need the fitted model: refits, coefficients, effects and training studies."""
