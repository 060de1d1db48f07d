"""What is allowed: the rules, the paths that they protect, and the user's settings."""
