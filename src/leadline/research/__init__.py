"""The research loop: plan, route, search, reflect, repeat, write, check citations."""
