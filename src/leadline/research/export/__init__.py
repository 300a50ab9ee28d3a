"""A report as a document of its own: the question, the body and the numbered sources."""
