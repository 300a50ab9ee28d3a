"""What a home remembers besides its library: runs and their conversations, in SQL.

Only `database` knows that it is SQLite. The rest is SQLAlchemy Core, which is slow to import, so import this lazily.
"""
