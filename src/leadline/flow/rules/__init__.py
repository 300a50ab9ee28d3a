"""The expression language of edge conditions and filters."""
