"""The Model Context Protocol face: read-only tools for agents."""
