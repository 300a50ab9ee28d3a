"""From a draft's numbers to checked citations. A writer only cites; code decides what the marks mean."""
