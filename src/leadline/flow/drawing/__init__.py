"""A flow as a picture: for a terminal, for Mermaid, and as SVG."""
