"""Answering from tables: choosing cells by their labels, and computing from them."""
