"""What the gate keeps about running sessions: waiting asks, modes, footprints and follow-ups.

State that only one feature uses stays with that feature.
"""
