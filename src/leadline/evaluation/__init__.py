"""Scoring retrieval on labelled questions."""
