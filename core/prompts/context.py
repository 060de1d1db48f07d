"""One prompt, with all that the checks and the note know about it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from bouncer.core.agents.transcripts import Usage
from bouncer.core.calls import UserPrompt
from bouncer.core.prompts import hints, sizing
from bouncer.core.prompts.adviser import ModelAdvice
from bouncer.core.prompts.repository import Files
from bouncer.core.prompts.sizing import Size
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.settings.prompts import PromptSettings

MAX_READ = 2_000
"""What a prompt asks for stands at one of its ends. The rest is pasted material."""

_MAX_TRIED = 1_000
_USUAL_WINDOW, _LARGE_WINDOW = 200_000, 1_000_000
_WINDOWS = {r"\b1m\b|gemini|gpt-4\.1": _LARGE_WINDOW, "gpt-5": 272_000, "gpt-4o": 128_000}


@dataclass
class PromptContext:
    """A prompt and its session. The cached properties search the repository, so use a thread."""

    prompt: UserPrompt
    settings: PromptSettings
    redactor: Redactor
    files: Files | None = None
    usage: Usage | None = None
    first_model: str | None = None
    """The model that the session started with."""
    earlier: Sequence[str] = field(default=(), repr=False)
    """The latest prompts that the agent got, masked, oldest first."""
    last_answer: str = field(default="", repr=False)
    """What the agent said last. It is read only over the eco budget."""
    is_answered: bool = False
    advice: ModelAdvice | None = None

    @property
    def is_strict(self) -> bool:
        return self.settings.mode == "strict"

    @property
    def is_first(self) -> bool:
        return not (self.earlier or self.is_answered)

    @property
    def model(self) -> str:
        """The agent's own model, or "" if that is not known."""
        return self.prompt.model or (self.usage and self.usage.model) or self.first_model or ""

    @property
    def context_tokens(self) -> int:
        return self.usage.context_tokens if self.usage else 0

    @property
    def window(self) -> int:
        """The size of the context window. Few transcripts give it, so it is mostly a guess."""
        if known := self.settings.context_window or (self.usage and self.usage.window):
            return known
        names = f"{self.model} {self.first_model}".lower()
        sizes = (size for pattern, size in _WINDOWS.items() if re.search(pattern, names))
        window = next(sizes, _USUAL_WINDOW)
        return window if self.context_tokens <= window else _LARGE_WINDOW  # it cannot overflow

    @property
    def is_over_budget(self) -> bool:
        return self.settings.eco_at is not None and self.context_tokens > self.settings.eco_at

    @cached_property
    def text(self) -> str:
        """The ends of the prompt, fit for a model to see."""
        whole = self.redactor.redact_start(self.prompt.text, 50 * MAX_READ).strip()
        half = MAX_READ // 2
        return whole if len(whole) <= MAX_READ else f"{whole[:half]}\n...\n{whole[-half:]}"

    @cached_property
    def local_size(self) -> Size | None:
        return sizing.size_of(self.text)

    @cached_property
    def named(self) -> hints.NamedFiles:
        if self.files is None:
            return hints.NamedFiles()
        return hints.named_in(self.text, self.files, self.prompt.cwd)

    @cached_property
    def related(self) -> list[str]:
        if self.files is None:
            return []
        paths = dict.fromkeys([*self.named.files, *hints.related(self.text, self.files)])
        return self.showable(list(paths))[: hints.MAX_RELATED]

    def paths_for_model(self) -> list[str]:
        """Return the related paths, filled up with the likeliest others. This may run git."""
        paths = dict.fromkeys(self.related)
        others = self.files.likeliest() if self.files else ()
        for path in islice(others, _MAX_TRIED):
            if len(paths) == hints.MAX_RELATED:
                break
            paths.update(dict.fromkeys(self.showable([path])))
        return list(paths)

    def showable(self, paths: Sequence[str]) -> list[str]:
        """Return the paths that are on the disk, and give away no confidential term."""
        files = self.files
        return [path for path in paths if files and files.exists(path) and self.may_name(path)]

    def may_name(self, path: str) -> bool:
        return path.isprintable() and not self.redactor.holds_term(path)

    def as_seen_by_agent(self, path: str) -> str:
        root = self.files.root if self.files else ""
        return os.path.relpath(os.path.join(root, path), self.prompt.cwd)
