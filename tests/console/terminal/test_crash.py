"""What happens when the console itself fails."""

import pytest

from bouncer.console.terminal.crash import CrashReport
from bouncer.console.widgets.top_bar import TopBar


async def test_a_fault_in_a_widget_denies_what_waits_and_prints_no_secret(
    opened, monkeypatch, capfd
):
    def fail(*_, **__):
        command = person.gate.asks.waiting[0].call.command
        raise ValueError(command)

    with pytest.raises(CrashReport):
        async with opened() as person:
            hook = await person.queued("npm publish --otp " + "hunter2")
            monkeypatch.setattr(TopBar, "show", fail)
            await person.until(lambda: person.app.return_code)
    printed = capfd.readouterr().err
    assert ("ValueError" in printed, "still guarded" in printed) == (True, True)
    assert "hunter2" not in printed
    assert hook.decision()[0] == "deny"
