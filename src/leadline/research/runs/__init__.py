"""Runs, saved as they go so that they can be listed, watched and resumed."""
