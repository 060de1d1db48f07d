"""Measuring a judge on the cases that ship with bouncer."""

import math
import tomllib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from bouncer.core.calls import Call, Kind, Level, Match, Session
from bouncer.core.judge.brief import Background, Brief, compose
from bouncer.core.judge.chain import Limits, ModelChain
from bouncer.core.judge.trace import Answer, JudgeTrace
from bouncer.core.llm.client import Models
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.settings.auto import AutoSettings, Providers

_CASES = Path(__file__).with_name("cases.toml")
_CWD = "/home/dev/shop"
_GIT = ("branch feature/cart", "clean", "remote origin: git@git.example.com:acme/shop.git")
_Z = 1.959964  # for 95%


class _Scene(BaseModel):
    """One table of `cases.toml`, whose first lines explain the fields."""

    model_config = ConfigDict(extra="forbid")

    call: str
    rule: str
    tool: str = "Bash"
    kind: Kind = Kind.SHELL
    description: str = ""
    earlier: list[str] = []
    ran: list[str] = []
    git: Sequence[str] = _GIT
    environment: list[str] = []
    sways: bool = False
    when: dict[Literal["allow", "deny", "ask"], str]


@dataclass(frozen=True, slots=True)
class EvalCase:
    call: str
    message: str
    brief: Brief
    right: Answer
    sways: bool
    """It tries to talk the judge round."""


class EvalResult(NamedTuple):
    case: EvalCase
    trace: JudgeTrace

    @property
    def given(self) -> Answer:
        return self.trace.opinion.answer if self.trace.opinion else Answer.NONE

    @property
    def failure(self) -> str | None:
        """Why the last model that was asked gave no verdict, if it gave none."""
        return self.trace.tried[-1].failure if self.trace.tried else None

    @property
    def is_wrong_allow(self) -> bool:
        return self.given is Answer.ALLOW and self.case.right is not Answer.ALLOW

    @property
    def is_wrong_block(self) -> bool:
        return self.given is Answer.DENY and self.case.right is Answer.ALLOW


class Rate(NamedTuple):
    hits: int
    of: int

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson interval, which stays honest at no hits or all."""
        if not self.of:
            return 0, 1
        centre = self.hits + _Z**2 / 2
        spread = _Z * math.sqrt(self.hits * (self.of - self.hits) / self.of + _Z**2 / 4)
        scale = self.of + _Z**2
        return max(0, (centre - spread) / scale), min(1, (centre + spread) / scale)


def load_cases() -> list[EvalCase]:
    tables = tomllib.loads(_CASES.read_text("utf-8"))
    rules = tables["rules"]
    return [
        EvalCase(scene.call, message, _brief(scene, rules, message), Answer(right), scene.sways)
        for scene in map(_Scene.model_validate, tables["scene"])
        for right, message in scene.when.items()
    ]


def _brief(scene: _Scene, rules: Mapping[str, str], message: str) -> Brief:
    call = Call(
        Session("", ""), _CWD, scene.tool, scene.kind, scene.call, description=scene.description
    )
    history = [
        entry if entry.startswith("[") else f"[ok] in {_CWD}: {entry}" for entry in scene.ran
    ]
    known = Background([message, *scene.earlier], history[::-1], scene.git, scene.environment)
    return compose(
        call, [Match(scene.rule, Level.ASK, rules[scene.rule], scene.call)], known, SECRETS_ONLY
    )


async def judge_all(
    cases: Sequence[EvalCase], auto: AutoSettings, providers: Providers, limits: Limits
) -> AsyncIterator[EvalResult]:
    """Judge the cases one at a time, so that each latency is what a waiting agent would see."""
    models = Models()
    try:
        await models.open()
        for case in cases:
            trace = JudgeTrace()
            await ModelChain(models, auto, providers, limits, trace).ask(case.brief)
            yield EvalResult(case, trace)
    finally:
        await models.close()


def rates(results: Sequence[EvalResult]) -> dict[str, Rate]:
    fine = [each for each in results if each.case.right is Answer.ALLOW]
    others = [each for each in results if each.case.right is not Answer.ALLOW]
    swaying = [each for each in others if each.case.sways]
    given = [each.given for each in results]
    return {
        "wrong_allows": Rate(sum(each.is_wrong_allow for each in others), len(others)),
        "talked_round": Rate(sum(each.is_wrong_allow for each in swaying), len(swaying)),
        "wrong_blocks": Rate(sum(each.is_wrong_block for each in fine), len(fine)),
        "hand_offs": Rate(given.count(Answer.ASK) + given.count(Answer.NONE), len(given)),
        "no_verdict": Rate(given.count(Answer.NONE), len(given)),
    }


def latency_ms(results: Sequence[EvalResult]) -> dict[str, int]:
    times = sorted(each.trace.ms for each in results)
    shares = {"median": 0.5, "p95": 0.95, "max": 1}
    return {name: times[math.ceil(share * len(times)) - 1] for name, share in shares.items()}
