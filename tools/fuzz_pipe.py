"""Fuzz the pipe protocol with atheris: the doorbell, spool files and every adapter's payloads.

    pip install atheris
    python -m tools.fuzz_pipe FOLDER -max_total_time=600 -timeout=5

An empty FOLDER is first filled with the captured payloads, each as a spool file.
"""

import json
import random
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["bouncer.core.agents", "bouncer.core.pipe"]):
    from tests.support.spools import captured, mutated, take_in


def mutate(data, max_size, seed):
    """Changing bytes nearly always breaks the JSON, so half the time a value is changed instead."""
    header, _, payload = data.partition(b"\0\0")
    chance = random.Random(seed)
    try:
        value = json.loads(payload) if seed % 2 else None
        changed = value and header + b"\0\0" + json.dumps(mutated(value, chance)).encode()
    except (ValueError, RecursionError):
        changed = None
    return changed[:max_size] if changed else atheris.Mutate(data, max_size)


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    if not any(folder.iterdir()):
        for number, spool in enumerate(captured()):
            (folder / str(number)).write_bytes(spool)
    atheris.Setup(sys.argv, take_in, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
