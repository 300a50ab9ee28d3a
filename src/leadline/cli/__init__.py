"""The terminal face: one module for each command. They call the client and hold no logic."""
