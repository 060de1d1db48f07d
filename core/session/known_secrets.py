"""The secret values that the gate has seen in each session. They are never written down."""

from collections import OrderedDict

from bouncer.core.calls import Call, CallFinished, Event, OwnPrompt, Session, UserPrompt
from bouncer.core.redaction.finding import secrets_in, secrets_of
from bouncer.core.redaction.values import NO_SECRETS, SecretValues

_MAX_CALLS = 1000
_MAX_SESSIONS = 200
_MAX_PIECES = 200
"""A secret takes two if it has capitals, since it is hidden in lower case too."""


class KnownSecrets:
    def __init__(self) -> None:
        # Every event uses these, and a cache from `cachetools` is slower.
        self._by_call: OrderedDict[int, SecretValues] = OrderedDict()
        self._by_session: OrderedDict[Session, SecretValues] = OrderedDict()

    def learn(self, call: Call, found: SecretValues | None) -> SecretValues:
        """Keep and return the secrets of a call. With None, it was not read, and they are guessed.

        Only their random parts are hidden in the session's other calls, where a word may be meant.
        """
        if found is None:
            found = secrets_of(call)
        self._by_call[_key(call)] = found
        if len(self._by_call) > _MAX_CALLS:
            self._by_call.popitem(last=False)
        self._keep_pieces(call.session, found)
        return found

    def for_event(self, event: Event) -> SecretValues:
        """Return the values to hide in what is kept of an event, before any ruling on it."""
        own = NO_SECRETS
        if isinstance(event, CallFinished | OwnPrompt):
            own = self.of_call(event.call)
        elif isinstance(event, UserPrompt):
            own = secrets_in(event.text)
            self._keep_pieces(event.session, own)
        return self._by_session.get(event.session, NO_SECRETS) | own

    def of_call(self, call: Call) -> SecretValues:
        """Return the secrets that were found in a call, or a guess if this gate did not read it."""
        found = self._by_call.get(_key(call))
        return secrets_of(call) if found is None else found

    def _keep_pieces(self, session: Session, found: SecretValues) -> None:
        if session in self._by_session:
            self._by_session.move_to_end(session)
        if found.pieces and (pieces := found.lasting_pieces):
            both = self._by_session.get(session, NO_SECRETS) | SecretValues(pieces=pieces)
            self._by_session[session] = SecretValues(pieces=both.pieces[-_MAX_PIECES:])
            if len(self._by_session) > _MAX_SESSIONS:
                self._by_session.popitem(last=False)


def _key(call: Call) -> int:
    return hash((call.session, call.command))
