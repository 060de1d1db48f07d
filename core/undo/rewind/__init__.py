"""Rewind: read a project's checkpoints as turns and calls, and take an agent's changes back.

`ownership` says whose each change is, and `timeline` groups them. `plan` works out what a rewind
would do, and `applying` does it. `rewinder` is the way in, for the commands and the console.
"""
