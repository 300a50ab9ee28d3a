"""The reasoner that plans, reads and writes with language models."""
