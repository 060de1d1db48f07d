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
        ("curl -su me:{} x", "hunter2"),
        ("curl -H 'Authorization: ApiKey {}' x", "hunter2"),
        ('curl -H "PRIVATE-TOKEN: {}" x', "hunter2"),
        ("curl -H 'Cookie: {}' x", "session=hunter2; other=1"),
        ("git clone https://{}@example.org/a", FILLER),
        ("cat <<E\n  POSTGRES_PASSWORD: {}\nE", "hunter2"),
        ("cat <<E\naws_secret_access_key = {}\nE", "hunter2"),
        ("aws configure set aws_secret_access_key {}", "hunter2"),
        ("DB_PASS={0} MYSQL_PWD={0} SECRET_KEY_BASE={0} STRIPE_KEY={0} make", "hunter2"),
        ("PGPASSWORD='{}' psql", "a$b;c&d"),
        ("psql 'postgres://u:{}@h'", "ab$cd"),
        ("docker login -u me -p {0} && redis-cli -a {0} ping", "hunter2"),
        ("psql -c \"ALTER ROLE a WITH PASSWORD '{}'\"", "hunter2"),
        ("-----BEGIN PRIVATE KEY-----{}", f"\nProc-Type: 4,ENCRYPTED\n\n{FILLER}"),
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
        'env "NPM_TOKEN=" npm publish --tag "latest"',
        "env 'TOKEN=';reboot;'x'",
        "echo -----BEGIN PRIVATE KEY-----\n/usr/sbin/poweroff\nls",
        "git push -f origin sk-1234-fix-the-login-page",
        "find /var/lib/mysql -path x; docker run --name mysql -p3306:3306 mysql",
        "TOKEN_FILE=/run/token make; sort --key 2",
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
