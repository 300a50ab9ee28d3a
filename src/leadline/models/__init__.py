"""Embedders, rankers and language models."""
