"""Auto mode: a model answers the routine asks."""
