"""The two minds that can drive the loop: extractive, and a language model."""
