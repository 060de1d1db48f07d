"""The agents' own records of their sessions, read as the events that their hooks would send."""

from bouncer.core.agents.transcripts.dialect import Usage
from bouncer.core.agents.transcripts.reader import Transcript, find_transcripts, latest_usage

__all__ = ["Transcript", "Usage", "find_transcripts", "latest_usage"]
