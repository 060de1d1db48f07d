"""What the preview says. The commands here are only looked at, and never run."""

import json

import pytest
import yaml

from bouncer.core.undo.losses import survey


@pytest.fixture
def mixed(world):
    world.commit({"src/a.py": "a" * 1000, "src/b.py": "b", ".gitignore": "*.log\n.env\ndist/\n"})
    world.write({"src/b.py": "changed", "src/new.py": "new", "src/run.log": "x" * 2000})
    world.write({"dist/app.js": "built", "dist/.env": "secret"})


@pytest.mark.parametrize("options", ["-ru", "-ur", "-u -r", "--update -r"])
def test_a_recursive_copy_is_previewed_however_its_options_are_bundled(
    options, sandbox, mixed, world
):
    world.write({"other/src/new.py": "newer"})
    lines = sandbox.preview(f"cp {options} other/src .").lines()
    assert "Not recoverable from git: src/new.py" in lines


def test_files_are_split_by_what_git_can_restore(sandbox, mixed):
    assert sandbox.preview("rm -rf src").lines() == [
        "Deletes 4 files (3.0 kB); 2 hold work that git cannot restore",
        "Not recoverable from git: src/b.py, src/new.py",
        "1 committed (1.0 kB), 1 ignored (2.0 kB), 2 not recoverable (10 B)",
        "Can be undone: a snapshot is taken before it runs",
    ]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("rm src/a.py", "Deletes 1 file (1.0 kB); all committed"),
        ("rm src/run.log", "git ignores all of them"),
        ("rm -rf missing", "Destroys nothing that is there now"),
        ("rm src", "Destroys nothing that is there now"),
        ("rm -rf dist", "Deletes 2 files (11 B)"),
        ("rm dist/app.js", "Cannot be undone: build output, caches and logs are not saved"),
        ("rm -rf .git src/a.py", "Not recoverable from git: src/a.py, .git/"),
        ("cat x > src/b.py", "Overwrites 1 file (7 B); 1 holds work"),
        ("truncate -s0 src/b.py", "Overwrites 1 file"),
        ("cp -t src other/new.py", "Not recoverable from git: src/new.py"),
        ("mv src/new.py dist && rm -r dist", "Not recoverable from git: src/new.py"),
        ('rm -rf "$(cat list)"', "What it would destroy is unknown"),
        ('rm -rf src "$(cat list)"', "Can be partly undone: a path is not known until the call"),
        ("find src -name '*.py' -newer x -delete", "Deletes up to 3 files"),
        ("find src -name '*.py' -mtime +3 -delete", "Destroys nothing"),
        ("find . -name src -prune -o -name '*.py' -print | xargs rm", "Destroys nothing"),
        ("git checkout src/b.py", "Overwrites 1 file (7 B)"),
        ("git checkout -- $(git diff --name-only)", "Overwrites up to 1 file"),
        ("git checkout -f only-on-the-remote", "Not recoverable from git: src/b.py"),
        ("git fetch && git reset --hard", "the earlier git fetch may change what is lost"),
        ("git stash && git stash drop", "Not recoverable from git: src/b.py"),
        ("git --git-dir=x reset --hard", "the repository that it works on cannot be examined"),
        ("ssh prod rm -rf src", "Cannot be undone: no snapshot holds what is on another machine"),
        ("rm -r src; npm publish", "Can be partly undone: no snapshot holds a published release"),
    ],
)
def test_it_says(sandbox, mixed, command, said):
    assert said in "\n".join(sandbox.preview(command).lines())


def test_it_is_silent_about_calls_that_destroy_nothing(sandbox, mixed):
    harmless = "echo x >> src/b.py; touch src/b.py; cp -n src/a.py src/b.py; ls > /dev/null >new"
    assert sandbox.preview(f"{harmless}; git checkout main; mv src lib").lines() == []


def test_a_link_is_deleted_itself_unless_a_slash_follows(sandbox, mixed):
    (sandbox.project / "link").symlink_to("src")
    assert sandbox.preview("rm -rf link").as_json()["unrecoverable_files"] == ["link"]
    assert sandbox.preview("rm -rf link/").counts()["files"] == 4


def test_it_stops_at_its_limit_and_says_so(sandbox, mixed, monkeypatch):
    monkeypatch.setattr(survey, "MAX_ENTRIES", 3)
    shown = sandbox.preview("rm -rf src")
    assert shown.headline.startswith("Deletes at least 2 files")
    assert "This preview is partial: counting stopped at 3 entries" in shown.details
    assert shown.promise.startswith("Can be partly undone")


@pytest.mark.parametrize(
    "command", ["rm -rf src", "git reset --hard", "git clean -fdx", "git restore ."]
)
def test_no_program_that_the_repository_names_is_run(sandbox, world, mixed, command):
    ran = world.root / "ran"
    world.write({".gitattributes": "* filter=f diff=d\n", "src/a.py": "c" * 1000})
    for key in ("core.fsmonitor", "diff.external", "diff.d.textconv", "filter.f.clean"):
        world.git("config", key, f"touch '{ran}'; cat")
    assert "src/" in sandbox.preview(command).details[0]
    assert not ran.exists()


@pytest.mark.parametrize(
    ("command", "headline"),
    [
        ("git push -f", "Removes 1 commit by bot from origin/main"),
        ("git push origin +HEAD:main", "Removes 1 commit by bot from origin/main"),
        ("git push --mirror origin", "Deletes origin/old, and the remote loses no commit"),
        ("git push origin :main", "Deletes origin/main, and the remote loses 1 commit by bot"),
        ("git push --force-with-lease origin main:old", "Removes no commit from origin/old"),
        ("git push -f elsewhere main", "What it would destroy is unknown"),
    ],
)
def test_a_push_names_what_the_remote_would_lose(sandbox, command, headline):
    sandbox.sh(
        "git init -qb main && git commit -qm one --allow-empty"
        " && git update-ref refs/remotes/origin/old @"
        " && git update-ref refs/remotes/origin/main"
        " $(GIT_AUTHOR_NAME=bot git commit-tree -p @ -m theirs @^{tree})"
    )
    shown = sandbox.preview(command)
    assert shown.headline.startswith(headline)
    assert shown.promise.startswith("Cannot be undone")


KUBECONFIG = """\
clusters:
- cluster:
    server: https://live.example.org:6443
  name: live
contexts:
- context:
    cluster: test
  name: staging
- context:
    cluster: live
    namespace: shop
  name: prod
current-context: prod
"""


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("aws s3 rb s3://b", "AWS profile default, region us-east-1"),
        ("AWS_PROFILE=live aws s3 rb s3://b", "AWS profile live, region eu-west-1"),
        ("export AWS_PROFILE=live; aws s3 rb s3://b", "AWS profile live, region eu-west-1"),
        ("aws --profile=$(pick) s3 rb s3://b", "AWS profile (not known)"),
        ("gcloud sql instances delete x", "Google Cloud project shop-live"),
        ("az group delete -g web", "Azure subscription Live, resource group web"),
        (
            "kubectl delete ns x",
            "Kubernetes context prod, namespace shop, server live.example.org:6443",
        ),
        (
            "helm uninstall x --kube-context staging -n web",
            "Kubernetes context staging, namespace web",
        ),
        (
            "psql postgres://me:p@ss@db.example.org/shop -c 'drop table t'",
            "PostgreSQL host db.example.org, database shop",
        ),
        ("psql \"$DATABASE_URL\" -c 'drop table t'", "PostgreSQL host (not known)"),
        ("mysql -hdb -phunter -e 'drop table t'", "MySQL host db"),
        ("redis-cli -n 2 flushdb", "Redis host localhost, database 2"),
        ("docker volume rm x", "Docker context default"),
        ("kubectx staging && kubectl delete ns x", "a target that is not known"),
        ("doctl compute droplet delete 1", "a target that is not known"),
    ],
)
def test_a_service_command_names_its_target(sandbox, world, command, target):
    subscriptions = {"subscriptions": [{"name": "Live", "isDefault": True}]}
    world.write(
        {
            "../.aws/config": "[default]\r\nregion = us-east-1\r\n[profile live]\nregion=eu-west-1",
            "../.config/gcloud/configurations/config_default": "[core]\nproject = shop-live\n",
            "../.azure/azureProfile.json": "\ufeff" + json.dumps(subscriptions),
            "../.kube/config": KUBECONFIG,
        }
    )
    assert sandbox.preview(command).headline == f"Hits {target}"


PROD = "Hits Kubernetes context prod, namespace shop, server live.example.org:6443"
FLOW_STYLE = """\
current-context: "prod"  # mind
contexts: [{name: prod, context: {namespace: shop, cluster: live}}]
clusters: [{name: live, cluster: {server: "https://live.example.org:6443"}}]
"""


@pytest.mark.parametrize(
    ("kubeconfig", "headline"),
    [
        (FLOW_STYLE, PROD),
        (f"---\n{KUBECONFIG}---\n", PROD),
        ('x: "\\U99999999"', "Hits a target that is not known"),
        ('x: "\\U00999999"', "Hits a target that is not known"),
        (json.dumps(yaml.safe_load(KUBECONFIG)), PROD),
        ("\ufeff" + KUBECONFIG.replace("\n", "\r\n"), PROD),
        ("current-context: 2026\ncontexts: none", "Hits Kubernetes context 2026"),
        ("current-context: [prod]", "Hits a target that is not known"),
        ("current-context: 'prod", "Hits a target that is not known"),
        ("[" * 5000, "Hits a target that is not known"),
    ],
    ids=[
        "flow",
        "documents",
        "huge escape",
        "bad escape",
        "json",
        "windows",
        "number",
        "other shape",
        "cut short",
        "too deep",
    ],
)
def test_a_kubeconfig_is_read_in_any_style(sandbox, world, kubeconfig, headline):
    world.write({"../.kube/config": kubeconfig})
    assert sandbox.preview("kubectl delete ns x").headline == headline


def test_a_value_in_an_ini_file_is_one_line_without_quotes(sandbox, world):
    world.write({"../.aws/config": '[default]\nregion = "eu-west-1"\n  output = json\n'})
    headline = sandbox.preview("aws s3 rb s3://b").headline
    assert headline == "Hits AWS profile default, region eu-west-1"


def test_the_judge_gets_counts_and_no_names(sandbox, mixed):
    told = sandbox.preview("rm -rf src").for_judge()
    assert "4 files (3010 bytes): 1 committed, 1 ignored by git, 2 not recoverable" in told
    assert "src" not in told


def test_explain_prints_the_same(sandbox, mixed):
    printed = sandbox.bouncer("explain", "--preview", "rm -rf src").stdout
    assert all(line in printed for line in sandbox.preview("rm -rf src").lines())
    printed = sandbox.bouncer("explain", "--preview", "--json", "rm -rf src").stdout
    shown = json.loads(printed)["preview"]
    assert (shown["files"], shown["undo"]) == (4, "can be undone")
