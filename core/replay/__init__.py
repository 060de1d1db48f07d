"""Past calls, ruled on again: from transcripts, from the log, and under rules not yet written."""
