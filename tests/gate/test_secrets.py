import pytest

from bouncer.core.secrets import MASK, mask

FILLER = "a1B2" * 9


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("echo {}", "sk-ant-api03-" + FILLER),
        ("echo {}", "ghp_" + FILLER),
        ("aws configure set id {}", "AKIA" + "ABCD2345" * 2),
        ("echo {}", f"eyJ{FILLER}.eyJ{FILLER}.{FILLER}"),
        ("psql postgres://app:{}@db/prod", "hunter2"),
        ("curl -H 'Authorization: Bearer {}' x", "hunter2"),
        ("curl -H 'X-Api-Key: {}' x", "hunter2"),
        ("curl -u me:{} x", "hunter2"),
        ("PGPASSWORD={} psql; ls", "hunter2"),
        ('export AWS_SECRET_ACCESS_KEY="{}"', "correct horse"),
        ("login --password {} --verbose", "hunter2"),
        ("mysql -u root -p{} shop", "hunter2"),
        ('{{"api_key": "{}", "n": 1}}', "hunter2"),
        ("-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----", f"\n{FILLER}\nAb==\n"),
    ],
)
def test_only_the_value_is_masked(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "TOKEN=$(rm -r app) make",
        'PASSWORD="$FROM_ENV" make',
        "git checkout task-1234567890-a-long-branch-name",
        "git show 3f786850e387550fdab836ed7e6dc881de23001b",
        "curl http://localhost:8000/a@b",
        "docker login --password-stdin registry",
        "if token == expected: pass",
    ],
)
def test_ordinary_text_and_commands_stay(text):
    assert mask(text) == text
