import json
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests/data"


def rows(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]
