"""Undo: preview what a call would destroy, take a snapshot of it, and restore it later.

`losses` takes the inventory, `plan` fits it to the limits, `save` and `store` keep it, and
`restore_plan` and `restore` bring it back. `service` is the gate's way in.
"""
