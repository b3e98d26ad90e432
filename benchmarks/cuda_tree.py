"""Times `apply --dry-run` on CUDA C++ beside another installed version. See docs/benchmarks.md."""

import argparse
import sys
from pathlib import Path

from speed import MOST_MEGABYTES, PORT, best_of, report

MOST_OF_FIRST_RELEASE = 0.7


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="a large tree of CUDA programs; it is not changed")
    parser.add_argument("peer", type=Path, help="the rocm-migrate program of the first release")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    # With the built-in translator, no time goes to whichever hipify is installed.
    port = [*PORT, "--hipify", "builtin"]
    peer = [options.peer.absolute(), *port[1:]]
    ours, theirs = best_of(options.rounds, (port, options.tree), (peer, options.tree))
    is_quick = report("apply --dry-run / the first release", ours, theirs, MOST_OF_FIRST_RELEASE)
    print(
        f"peak memory: {ours.megabytes:.0f} MB (at most {MOST_MEGABYTES}); "
        f"the first release: {theirs.megabytes:.0f} MB"
    )
    return 0 if is_quick and ours.megabytes <= MOST_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
