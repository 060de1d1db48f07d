"""The console's style sheets."""
