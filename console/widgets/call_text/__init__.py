"""A call as lines to show: highlighted shell, diffs and arguments, of any length."""
