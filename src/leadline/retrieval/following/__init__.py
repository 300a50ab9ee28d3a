"""The inner workings of `follow`."""
