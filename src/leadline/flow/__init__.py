"""Retrieval flows: loading, running, tracing and drawing them."""
