"""Lessons: an experiment with templated text and controls. docs/teaching.md has the format."""
