"""Checkpoints: record the state of a whole project, whatever a call is about to do to it.

`scope` says what is kept, `scan` finds what has changed, `filling` and `copying` put that in the
store, `differences` turns it into changes, and `journal` keeps those. `recorder` ties these
together, and `service` is the gate's way in. Nothing here changes a file of the user's, or asks
whose a change was: that is for `rewind`.
"""
