"""Searching a flow's settings on some questions, and checking the result on the rest."""
