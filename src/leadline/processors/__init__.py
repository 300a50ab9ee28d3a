"""The built-in nodes of a flow, and the preset flows made of them."""
