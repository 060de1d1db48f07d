"""The SQLite log, and what sessions remember."""
