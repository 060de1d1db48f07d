"""Stands in for an agent: `agent.py HOOK PAYLOAD...` makes its calls at once, and runs none.

As the real agents do, it takes exit status 2 or a deny for a block, and all else for consent.
"""

import json
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

hook, *payloads = sys.argv[1:]
hooks = [Popen(hook, shell=True, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) for _ in payloads]
for process, payload in zip(hooks, payloads, strict=True):
    with suppress(BrokenPipeError), process.stdin as stdin:
        stdin.write(payload.encode())
for process in hooks:
    output = process.stdout.read().decode()
    is_blocked = process.wait() == 2 or '"permissionDecision": "deny"' in output
    print(json.dumps({"runs": not is_blocked, "status": process.returncode, "told": output}))
