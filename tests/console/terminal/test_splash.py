"""The alternate screen is left exactly once."""

import signal

import pytest

from bouncer.console.terminal.splash import ENTER_SCREEN, show_splash

LEAVE_SCREEN = "\x1b[?1049l"


@pytest.fixture(autouse=True)
def keep_signal_handler():
    handler = signal.getsignal(signal.SIGTSTP)
    yield
    signal.signal(signal.SIGTSTP, handler)


def test_the_screen_is_left_if_the_console_never_comes(capfd):
    with pytest.raises(ImportError), show_splash():
        raise ImportError
    written = capfd.readouterr().err
    assert written.startswith(ENTER_SCREEN)
    assert written.endswith(LEAVE_SCREEN)


def test_the_screen_is_taken_over_only_once(capfd):
    with show_splash() as splash:
        assert [splash.take_over(), splash.take_over()] == [True, False]
    assert LEAVE_SCREEN not in capfd.readouterr().err
