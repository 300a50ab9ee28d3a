"""The clients, which open the parts and lend them out, and the checks of an installation."""
