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
        "Escribe una prueba para colas vacías",
    ],
    Novelty.NEW: [
        "Design a dark theme for the marketing pages",
        "Thanks. New task: speed up the invoice export",
        "Now can you set up Terraform for a staging cluster",
        "Add OAuth login with Google to the admin dashboard",
        "Diseña un tema oscuro para las páginas de marketing",
        "新任务 给首页加一个深色主题",
    ],
}


@pytest.mark.parametrize("novelty", Novelty)
def test_only_a_clear_request_for_other_work_is_new(novelty):
    found = {text: novelty_of(text, EARLIER, ANSWER) for text in PROMPTS[novelty]}
    assert found == dict.fromkeys(PROMPTS[novelty], novelty)
