"""Build the redactor for an event or a folder, from the terms that are stored for it."""

import os
from collections.abc import Iterable

from bouncer.core.calls import Call, CallFinished, Event, OwnPrompt
from bouncer.core.redaction import term_store
from bouncer.core.redaction.proposals import proposals
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.redaction.terms import Terms, TermStatus
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import Project


def redactor_for(event: Event, folders: Folders, project: Project | None = None) -> Redactor:
    """Return a redactor with the terms of the event's folders: its own, its first, those changed.

    Pass the event's project, if it is at hand, to save looking for its repository again.
    """
    subject = event.call if isinstance(event, OwnPrompt | CallFinished) else event
    places, terms = {event.cwd}, set[str]()
    if project and not event.is_remote:  # the agent may have gone elsewhere since
        places.add(project.start)
    if isinstance(subject, Call):
        places.add(subject.started_in or event.cwd)
        places.update(os.path.dirname(change.path) for change in subject.changes)
        terms.update(proposed.term for proposed in proposals(subject))
    for place in places:
        if project and place == project.start:
            terms |= _terms_to_hide(term_store.stores_of(project.repository, folders))
        else:
            terms |= _terms_to_hide(term_store.stores_for(place, folders))
    return Redactor(Terms(tuple(terms)))


def redactor_at(places: Iterable[str], folders: Folders) -> Redactor:
    """Return a redactor with the terms that hold in any of these folders."""
    terms: set[str] = set()
    for place in places:
        terms |= _terms_to_hide(term_store.stores_for(place, folders))
    return Redactor(Terms(tuple(terms)))


def _terms_to_hide(stores: list[term_store.TermStore]) -> set[str]:
    """Return the blocked terms and the proposed ones, since the person may yet block those."""
    entries = term_store.in_force(stores).values()
    return {entry.term for entry in entries if entry.status is not TermStatus.ALLOWED}
