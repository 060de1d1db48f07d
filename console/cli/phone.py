"""`bouncer phone`."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from bouncer.console.cli.output import is_confirmed, warn
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.phone.pairing import Pairing
    from bouncer.core.settings.phone import PhoneSettings

_WAIT_SECONDS = 120
_LOGIN = "an access token, or user:password"
_ANSWERS = (
    "May the phone allow and deny calls? Then whoever can read its topic can approve them too."
)


@click.group()
def phone() -> None:
    """Be asked on your phone, through an ntfy server."""


@phone.command()
@click.option("--server", metavar="URL", help="The ntfy server. There is no default.")
@click.option("--answers/--no-answers", default=None, help="Let the phone allow once, or deny.")
@click.option("--rule-only/--no-rule-only", default=None, help="Send the rule's name alone.")
@click.option("--finished/--no-finished", default=None, help="Say when an agent has finished.")
@click.option("--after", type=click.IntRange(0), metavar="SECONDS", help="Wait this long to send.")
@click.option("--login", is_flag=True, help="Ask for bouncer's login, or read it from a pipe.")
@click.option(
    "--button-login", is_flag=True, help="The same, of a write-only account for the buttons."
)
@click.option("--new-topics", is_flag=True, help="Replace the topics, as after a leak.")
@click.option(
    "--wait",
    type=click.IntRange(0),
    metavar="SECONDS",
    help=f"How long to wait for the test's tap: {_WAIT_SECONDS} in a terminal, and else 0.",
)
def setup(
    server: str | None,
    login: bool,
    button_login: bool,
    new_topics: bool,
    wait: int | None,
    **chosen: int | bool | None,
) -> None:
    """Pair a phone, test it, and write [phone]. Run it again to test or change that."""
    import asyncio

    from bouncer.core.config.editing import set_values
    from bouncer.core.phone import checks, ntfy, pairing

    folders = Folders.from_environment()
    paired = _pairing(folders, server, new_topics=new_topics)
    if login:
        paired = replace(paired, login=_secret("bouncer's login"))
    if button_login:
        paired = replace(paired, button_login=_secret("The buttons' login"))
    settings, changes = _settings(folders, chosen)
    try:
        found = asyncio.run(checks.check_server(paired, answers=settings.answers))
    except Problem as problem:
        is_refused = isinstance(problem, ntfy.NtfyError) and problem.fault is ntfy.Fault.REFUSED
        hint = " Give it an account with --login." if is_refused and not paired.login else ""
        raise Problem(f"{paired.server}: {problem}{hint} Nothing was changed.") from None
    click.echo(f"{paired.server} works{', in both directions' if settings.answers else ''}.")
    warn(found.warnings(paired, answers=settings.answers))
    pairing.save(paired, folders)  # already, so that another try keeps the topic
    _say_how_to_subscribe(paired, needs_account=not found.anyone_can_read)
    _test_phone(paired, settings, wait)
    set_values(folders.config_file, ["phone"], changes)
    click.echo(
        f"[phone] is in {folders.config_file}. While a console is open, a call is sent once it "
        f"has waited {settings.after:g} s, or at once if you are away."
    )


@phone.command()
def off() -> None:
    """Remove [phone] from the config, and forget the topics and logins."""
    from bouncer.core.config.editing import set_value

    folders = Folders.from_environment()
    folders.pairing.unlink(missing_ok=True)
    if folders.config_file.exists():
        set_value(folders.config_file, ["phone"], None)
    click.echo("No phone is paired now. The server keeps past messages until they expire.")


def _pairing(folders: Folders, server: str | None, *, new_topics: bool) -> "Pairing":
    """Return the pairing to try. Topics and logins are kept only for the server that had them."""
    from bouncer.core.phone import pairing

    try:
        earlier = pairing.load(folders)
    except Problem:
        earlier = None
    server = server or (earlier.server if earlier else _ask_for_server())
    fresh = pairing.Pairing.new(server.strip().rstrip("/"))
    if not earlier or earlier.server != fresh.server:
        return fresh
    if new_topics:
        return replace(fresh, login=earlier.login, button_login=earlier.button_login)
    return earlier


def _ask_for_server() -> str:
    if not sys.stdin.isatty():
        raise Problem("Name the ntfy server, as in --server https://ntfy.example.org.")
    click.echo("Whoever runs the server sees what is sent. Use your own, or https://ntfy.sh.")
    return str(click.prompt("The ntfy server"))


def _secret(name: str) -> str:
    """Read a login. It is no option's value, since any program can see those."""
    if sys.stdin.isatty():
        return str(click.prompt(f"{name} ({_LOGIN})", hide_input=True)).strip()
    if secret := sys.stdin.readline().strip():
        return secret
    raise Problem(f"{name} should be a line of standard input: {_LOGIN}.")


def _settings(
    folders: Folders, chosen: dict[str, int | bool | None]
) -> tuple["PhoneSettings", dict[str, object]]:
    """Return `[phone]` as it will be, and the keys to write for that."""
    from bouncer.core.config.loader import Configs
    from bouncer.core.settings.phone import PhoneSettings

    policy = Configs(folders).user()
    for problem in policy.problems:
        if problem.key == "phone":
            raise Problem(f"{problem}. Correct it, or run `bouncer phone off`.")
    changes: dict[str, object] = {key: value for key, value in chosen.items() if value is not None}
    if policy.settings.phone:
        return policy.settings.phone.model_copy(update=changes), changes
    if "answers" not in changes and sys.stdin.isatty():
        changes["answers"] = click.confirm(_ANSWERS, default=False)
    settings = PhoneSettings.model_validate(changes)
    return settings, settings.model_dump()


def _say_how_to_subscribe(paired: "Pairing", *, needs_account: bool) -> None:
    click.echo("\nIn the ntfy app on your phone, add a subscription:\n")
    click.echo(f"  Server  {paired.server}\n  Topic   {paired.ask_topic}\n")
    if needs_account:
        click.echo("Sign the app in with an account of your own that may read this topic.")
    click.echo("Treat the topic as a password, and keep it from your agents.\n")


def _test_phone(paired: "Pairing", settings: "PhoneSettings", wait: int | None) -> None:
    """Send a test, and raise `Problem` if the person is there and it does not reach them."""
    import asyncio

    from bouncer.core.phone import checks

    is_attended = sys.stdin.isatty() and wait != 0
    if is_attended:
        click.prompt("Press Enter once you have subscribed", default="", show_default=False)
        wait = wait or _WAIT_SECONDS
    if settings.answers and wait:
        click.echo(f"Sending a test. Tap its button within {wait:g} s.")
        has_arrived = asyncio.run(checks.is_test_tapped(paired, wait))
    else:
        asyncio.run(checks.send_test(paired))
        if not is_attended:
            click.echo("A test was sent. Whether it reached the phone is not known.")
            return
        has_arrived = is_confirmed("A test was sent. Did it arrive?")
    if not has_arrived:
        raise Problem(
            "The test was not confirmed, so the config is unchanged. Check the subscription, "
            "and run this again: the topic stays the same."
        )
    click.echo("The phone works.")
