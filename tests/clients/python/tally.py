"""What the Python clients share."""

import sys

HOST = sys.argv[1]
PORT = int(sys.argv[2])
INTERVAL = int(sys.argv[3]) / 1000
TUNED = sys.argv[4] == "tuned"
TAGS = "abc"

_heard: set[object] = set()


def ok(workload: str) -> None:
    sys.stdout.write(f"{workload} ok\n")
    sys.stdout.flush()


def error(workload: str, cause: object) -> None:
    sys.stdout.write(f"{workload} error {cause!r}\n")
    sys.stdout.flush()


def hear(channel: object) -> None:
    _heard.add(channel)
    if len(_heard) == len(TAGS):
        _heard.clear()
        ok("pubsub")
