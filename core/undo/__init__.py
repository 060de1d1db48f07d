"""Snapshots of what calls destroy, and the way back to them."""
