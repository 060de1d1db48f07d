"""Rewind: read a project's checkpoints as turns and calls, and take an agent's changes back.

`ownership` says whose each change is, and `timeline` groups them. `selection` picks the changes to
take back, `targets` says what each thing is to become, and `planning` compares that with the
present to make a `plan`, which `applying` carries out. `rewinder` is the way in.
"""
