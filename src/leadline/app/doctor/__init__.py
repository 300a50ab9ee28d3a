"""`doctor`: whether each part of an installation works, and what to do about one that does not."""

from leadline.app.doctor.examination import diagnose, examine

__all__ = ["diagnose", "examine"]
