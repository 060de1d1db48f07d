import pytest

from bouncer.core.redaction.secrets import MASK, found, mask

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


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(
            ("Use {} here", prefix + FILLER)
            for prefix in (
                *("sk-proj-", "sk-or-v1-", "sk_live_", "gsk_", "xai-", "pplx-", "hf_", "nvapi-"),
                *("github_pat_", "glpat-", "AIza", "GOCSPX-", "xoxb-12-", "npm_", "dckr_pat_"),
                *("dop_v1_", "sbp_", "tskey-auth-", "hvs.CAES", "whsec_", "shpat_", "lin_api_"),
            )
        ),
        ("{}", "sk-ant-api03-" + "aB3_dE6-" * 11),
        ("密钥是{}谢谢", "sk-" + FILLER),
        ("キーは{}です", "AKIA" + "ABCD2345" * 2),
        ("_{}", "ghp_" + FILLER),
        (r'"keys:\n{}"', "sk-" + FILLER),
        ("-----BEGIN RSA PRIVATE KEY-----{}", "\nMIIEow" + FILLER[:10]),
        ("{}", "dapi" + "0a1b" * 8),
        ("{}", f"SG.{FILLER[:22]}.{(FILLER * 2)[:43]}"),
        ("/bot{}/getMe", "123456789:AA" + FILLER[:33]),
        ("https://hooks.slack.com/services/T01/B02/{}", FILLER),
        ("AccountName=a;AccountKey={};", FILLER * 2 + "=="),
        ("postgres://app:{}@localhost/shop", "hunter2"),
        ("aws_secret_access_key = {}", FILLER + "/a+b"),
        ("my API_KEY is {}", FILLER),
        ("Authorization: Bearer {}", FILLER),
        ("-----BEGIN OPENSSH PRIVATE KEY-----{}", f"\n{FILLER}\n"),
    ],
)
def test_what_is_found_is_masked_too(template, secret):
    text = template.format(secret)
    assert [position for _, position in found(text)] == [text.index(secret)]
    assert mask(text) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "sk-... or sk-ant-api03-... or sk-your-api-key-goes-here",
        "sk-" + "x" * 48,
        "sk-ant-api03-PUT_THE_KEY_FROM_THE_CONSOLE_IN_THIS_PLACE",
        "ghp_" + "X" * 36,
        "xoxb-your-bot-token-goes-here",
        "AKIAIOSFODNN7" + "EXAMPLE",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
        *(
            f"postgres://user:{password}@db/shop"
            for password in ("password", "pass", "${TOKEN}", "<pw>", "{pw}", "***", "%s", MASK)
        ),
        "postgres://user:DB_PASSWORD@db and postgres://postgres:postgres@localhost",
        "http://localhost:3000?email=me@example.org",
        "ssh://deployment-service-account@example.org",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b, sha256:" + "9f86d081" * 8,
        "access_token: 550e8400-e29b-41d4-a716-446655440000",
        'api_key = os.environ["OPENAI_API_KEY"]; password = hashPasswordWithArgon2id(given)',
        "-----BEGIN RSA PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
        "ghs_per_kilogram_after_tax, sbp_over_24_hours_for_all_the_patients, mean_glc_in_2_weeks",
        "npm_config_registry_for_the_whole_team and sk_buff_head_with_a_long_name_here",
    ],
)
def test_placeholders_hashes_and_code_are_no_secrets(text):
    assert list(found(text)) == []


@pytest.mark.parametrize("before", [32_760, 32_768, 40_950, 100_000])
@pytest.mark.parametrize("secret", [FILLER, FILLER * 2_000], ids=["short", "long"])
def test_a_secret_is_masked_whole_anywhere_in_a_long_text(before, secret):
    assert mask(f"{' ' * before}TOKEN={secret} end").lstrip() == f"TOKEN={MASK} end"
