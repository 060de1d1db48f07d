"""The prompt gate: what the user submits, before the agent sends it."""
