"""The confidential terms that agents propose, which then wait for the person's answer."""

import asyncio
from contextlib import suppress

from bouncer.core.calls import Call
from bouncer.core.errors import Problem
from bouncer.core.redaction import term_store
from bouncer.core.redaction.proposals import proposals
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.session.notices import Notices
from bouncer.core.util.folders import Folders

_NOTICE = "An agent has proposed a term. Answer it under Terms (T)."


class TermProposals:
    def __init__(self, folders: Folders, notices: Notices) -> None:
        self._folders = folders
        self._notices = notices
        self.made_in: set[str] = set()
        """The folders in which agents have proposed terms."""

    async def take_from(self, call: Call) -> None:
        """Store each term that the call proposes, and tell the person.

        The command stores its term too, but an agent's sandbox may keep it from doing so.
        """
        for term, folder in proposals(call):
            with suppress(Problem, OSError):  # the command itself says what is wrong
                status = await asyncio.to_thread(term_store.propose, term, folder, self._folders)
                if status is TermStatus.PROPOSED:
                    self.made_in.add(folder)
                    self._notices.announce(_NOTICE)
