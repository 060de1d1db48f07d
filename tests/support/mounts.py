"""Small disks that a test can fill, mounted where no other process sees them."""

import functools
import inspect
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from tests import ROOT

UNSHARE = ["unshare", "--map-root-user", "--mount"]
IS_INSIDE = "BOUNCER_TEST_HAS_OWN_MOUNTS" in os.environ


def with_own_mounts(test):
    """Run the test in a second pytest, in a mount namespace of its own."""

    @functools.wraps(test)
    def outside(world):
        if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
            pytest.skip("needs user namespaces, to mount a small disk")
        name = f"{inspect.getfile(test)}::{test.__name__}"
        argv = [*UNSHARE, sys.executable, "-m", "pytest", name]
        argv += ["-p", "no:cacheprovider", f"--basetemp={world.root}/inside"]
        env = world.env | {"BOUNCER_TEST_HAS_OWN_MOUNTS": "1"}
        assert subprocess.run(argv, env=env, cwd=ROOT).returncode == 0

    return test if IS_INSIDE else outside


def mount_small_disk(folder):
    """Mount an empty disk of 4 MB on the folder."""
    folder.mkdir(0o700, exist_ok=True)
    options = ["-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs"]
    subprocess.run(["mount", *options, folder], check=True)


def fill(path):
    """Write to the file until its disk is full."""
    with suppress(OSError), path.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
