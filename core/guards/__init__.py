"""Guards: checks on what the agent writes and how it works, which no mode lifts."""
