"""Getting work back: previews, checkpoints and rewind, and snapshots of what lies outside.

`losses` takes the inventory of what a call would destroy, and `plan` and `preview` say how much of
it would be saved. `checkpoints` records whole projects, and `rewind` takes turns back. `save` takes
a snapshot of named paths, which `restore_plan` and `restore` bring back. Both kinds live in
`store`, which `thinning` keeps within its limits. `service` is the gate's way in.
"""
