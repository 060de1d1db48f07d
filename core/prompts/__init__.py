"""The prompt gate: checks on what the user submits, before the agent sends it, and handovers.

`service` looks for secrets, and loads `reviewer` only for the other checks, which are in `checks`.
"""
