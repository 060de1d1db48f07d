"""Telling a new task from a follow-up, with no model."""

import pytest

from bouncer.core.prompts.new_tasks import Novelty, novelty_of

EARLIER = ["Add retries to the invoice worker"]
ANSWER = "Done. A circuit breaker would be the next step."
PROMPTS = {
    Novelty.GOES_ON: [
        "run the test",
        "Now please run mypy on the package",
        "can you check the CI status",
        "Cache invoices on disk",
    ],
    Novelty.UNSURE: [
        "Write a unit test for empty queues",
        "Create a pull request against develop",
        "Implement a circuit breaker with three states",
        "Add a guard against empty lists",
        "Design a cleaner interface for those helper classes",
        "The page crashes when I press save",
        "How does exponential backoff compare with jitter?",
        "Add OAuth login with Google to the admin dashboard",
        "Remove unused imports and dead debugging print statements",
        "Plan looks fine, go ahead and implement",
        "Plan A please, with jitter and logging",
        "Design looks good to me, ship",
        "Port 8080 is already taken, use 3000",
        "Research shows jitter helps, add some",
        "Develop is ten revisions behind main",
        "Set up looks fine, deploy to staging",
        "Something different is happening now: a 502 from nginx",
        "Unrelated to your change, CI is red on main; ignore that",
        "Escribe una prueba para colas vacías",
    ],
    Novelty.NEW: [
        "Design a dark theme for the marketing pages",
        "Thanks. New task: speed up the invoice export",
        "Now can you set up Terraform for a staging cluster",
        "Port the billing dashboard from Angular to Svelte",
        "Plan a move from Heroku to Kubernetes",
        "Something completely different: build a landing page for the conference",
        "Diseña un tema oscuro para las páginas de marketing",
        "新任务 给首页加一个深色主题",
    ],
}


@pytest.mark.parametrize("novelty", Novelty)
def test_only_a_clear_request_for_other_work_is_new(novelty):
    found = {text: novelty_of(text, EARLIER, ANSWER) for text in PROMPTS[novelty]}
    assert found == dict.fromkeys(PROMPTS[novelty], novelty)
