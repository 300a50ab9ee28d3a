"""What is searched beside the library's own store: indexes that others built, and pages from the web.

Nothing here can change an index. A backend has no method that writes.
"""
