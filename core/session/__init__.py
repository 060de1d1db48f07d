"""What the gate keeps about running sessions: waiting asks, modes, footprints and history.

`events` has the interface through which these parts and the features hear an event. State that is
needed only while one feature is on stays with that feature.
"""
