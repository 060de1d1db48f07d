"""Past calls, ruled on again: from transcripts, from the log, and under rules not yet written.

Nothing here runs a call or writes to the log.
"""
