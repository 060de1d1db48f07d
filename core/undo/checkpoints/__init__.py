"""Checkpoints: record the state of a whole project, whatever a call is about to do to it.

`scope` says what is kept, `scan` finds what has changed, `copying` puts that in the store, and
`journal` lists it. `recorder` ties these together, and `service` is the gate's way in. Nothing
here changes a file of the user's, or asks whose a change was: that is for `rewind`.
"""
