"""The SQLite log: its schema, records, search, statistics and pruning, and sessions' memory.

Nothing here decides anything about a call.
"""
