"""What a home remembers besides its library: runs, marks, users and what they did, in SQL.

Only `sqlite` and `postgres` know their databases. The rest is SQLAlchemy Core, which is slow to import, so reach it
through `opening`.
"""
