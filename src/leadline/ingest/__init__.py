"""From files and URLs to indexed chunks."""
