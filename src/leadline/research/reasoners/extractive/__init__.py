"""The reasoner that needs no language model: it writes by choosing and arranging the documents' own sentences."""

from leadline.research.reasoners.extractive.reasoner import ExtractiveReasoner

__all__ = ["ExtractiveReasoner"]
