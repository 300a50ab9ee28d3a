"""A graph and its scheduler, with no knowledge of retrieval."""
