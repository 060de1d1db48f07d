"""What it costs each call to look at the config again."""

import tempfile
import time
from pathlib import Path

from bouncer.core.config.loader import Configs
from bouncer.core.util.folders import Folders

_ROUNDS = 5000
_GOAL_MICROSECONDS = 100
_CASES = {
    "no config": (None, None),
    "a user's file": ('stance = "careful"', None),
    "paths, and an untrusted project file": ('stance = "paranoid"', 'protect = "data"'),
}


def _microseconds(root: Path, user: str | None, project: str | None) -> float:
    (root / ".git").mkdir()
    for name, text in (("config.toml", user), (".bouncer.toml", project)):
        if text:
            (root / name).write_text(text)
    configs, environment = Configs(Folders(root, root)), {"HOME": str(root)}
    configs.policy_for(str(root), environment=environment)
    start = time.process_time()
    for _ in range(_ROUNDS):
        configs.policy_for(str(root), environment=environment)
    return (time.process_time() - start) / _ROUNDS * 1e6


def main() -> None:
    for name, files in _CASES.items():
        with tempfile.TemporaryDirectory() as root:
            spent = _microseconds(Path(root), *files)
        print(f"Policy for a call, {name}: {spent:.0f} µs of CPU (goal: {_GOAL_MICROSECONDS})")


if __name__ == "__main__":
    main()
