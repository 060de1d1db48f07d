"""`make bench`: every topic in this folder, or those named, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

TOPICS = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(TOPICS):
        sys.exit(f"no topic is called {', '.join(unknown)}; there are {', '.join(TOPICS)}")
    failed = False
    for topic in sys.argv[1:] or TOPICS:
        print(f"\n== {topic}", flush=True)
        failed |= bool(subprocess.run([sys.executable, "-m", f"bench.{topic}"]).returncode)
    sys.exit(failed)
