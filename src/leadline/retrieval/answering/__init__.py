"""The parts of the `answer` processor."""
