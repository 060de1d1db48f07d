"""What a released bouncer left on disk, as `tools/record_release.py` recorded it.

A recording has the log, the snapshots in `snapshots.json` and every other file in `files.json`.
Nothing in them is changed but absolute paths, which are moved to the test's folder.
"""

import base64
import gzip
import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests import DATA, ROOT

RELEASES = DATA / "releases"
RECORDED_IN = "/tmp/bouncer-release"
ELSEWHERE = "/nonexistent/app"
"""The folder of calls that are remembered by a digest of their folder, which cannot be moved."""
STORE = "undo/v1.git"


def restore_release(name, world):
    """Give the world the files of that release, as if today's code had replaced it in place."""
    folder = RELEASES / name
    for relative, file in json.loads((folder / "files.json").read_text()).items():
        path = world.root / relative
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(_content(file, world, is_script=relative.endswith(".js")))
        path.chmod(int(file["mode"], 8))
    world.folders.log.write_bytes(gzip.decompress((folder / "log.db.gz").read_bytes()))
    _move_log(world)
    _import_snapshots(json.loads((folder / "snapshots.json").read_text()), world)


def _content(file, world, *, is_script=False):
    if "base64" in file:
        return base64.b64decode(file["base64"])
    text = file["text"].replace(RECORDED_IN, str(world.root))
    quote = str if is_script else shlex.quote
    text = text.replace("<python>", quote(sys.executable))
    text = text.replace("<source>/core/pipe", quote(f"{ROOT}/core/pipe"))
    return text.replace("<source>", str(ROOT)).encode()


def _move_log(world):
    columns = {"records": ("cwd", "matches", "reason", "details"), "memory": ("key", "value")}
    with closing(sqlite3.connect(world.folders.log)) as log, log:
        for table, names in columns.items():
            moves = ", ".join(f"{name} = replace({name}, :old, :new)" for name in names)
            log.execute(f"UPDATE {table} SET {moves}", {"old": RECORDED_IN, "new": str(world.root)})


def _with_parents(manifest_file, world):
    """A manifest lists every folder above a saved file, so those above the root are swapped."""
    manifest = json.loads(manifest_file["text"])
    paths = manifest["paths"]
    for parent in Path(RECORDED_IN).parents:
        del paths[str(parent)]
    for parent in world.root.parents:
        paths[str(parent)] = paths[RECORDED_IN]
    return {"text": json.dumps(manifest)}


def _import_snapshots(snapshots, world):
    def data(file):
        content = _content(file, world)
        return b"data %d\n%s\n" % (len(content), content)

    stream = b""
    for ref, snapshot in snapshots.items():
        stream += f"commit {ref}\ncommitter {snapshot['committer']}\n".encode()
        stream += data(snapshot["message"])
        files = snapshot["files"]
        files["manifest.json"] = _with_parents(files["manifest.json"], world)
        for name, file in files.items():
            stream += f"M 644 inline {name}\n".encode() + data(file)
    store = world.folders.data / STORE
    for name in ("objects", "refs"):
        (store / name).mkdir(exist_ok=True)
    argv = ["git", "--git-dir", store, "fast-import", "--quiet"]
    subprocess.run(argv, input=stream, env=world.env, check=True)
