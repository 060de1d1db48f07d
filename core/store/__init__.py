"""The SQLite log: its schema, records, search, statistics and pruning, and sessions' memory.

All SQL lives here. Nothing here decides anything about a call.
"""
