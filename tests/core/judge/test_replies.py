"""What a provider's error is taken for."""

import pytest

from bouncer.core.llm.protocols import NoAnswer, PromptTooLarge, Refused
from bouncer.core.llm.replies import completion_text, error_in


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (403, "Your API key was flagged as leaked", NoAnswer),
        (403, "Your account has been flagged for unusual billing activity", NoAnswer),
        (403, "Request denied: this account was flagged under our usage policies", NoAnswer),
        (403, "Your payment was flagged by the bank", NoAnswer),
        (403, "This request has been flagged. More could affect your account.", Refused),
        (400, "Invalid prompt: your prompt was flagged as violating our usage policy", Refused),
        (400, "This model's maximum prompt length is 131072 but it has 140000", PromptTooLarge),
        (400, "Please reduce the length of the messages or completion.", PromptTooLarge),
        (400, "input length and `max_tokens` exceed context limit: 199000 + 2048", PromptTooLarge),
    ],
)
def test_an_error_is_told_by_its_message(status, message, kind):
    assert type(error_in(status, {}, {"error": {"message": message}})) is kind


def test_anthropic_is_not_recommended_a_setting_that_it_is_never_sent():
    with pytest.raises(NoAnswer, match="limit: choose a model that thinks less"):
        completion_text("anthropic", {"content": [], "stop_reason": "max_tokens"})
