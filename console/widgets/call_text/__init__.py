"""A call as lines for `CallPane`: highlighted shell, diffs and arguments, of any length.

These may read the files that a call would change. There are no widgets here.
"""
