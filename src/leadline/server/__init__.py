"""The faces for other programs and for browsers: the HTTP API, the web page and MCP."""
