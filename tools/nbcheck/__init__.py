"""Runs the notebooks, to save their outputs or to validate them with nbval."""
