"""Times `apply --dry-run` beside its peers, and how it scales. See docs/benchmarks.md."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(sys.executable).parent
PORT = [PROGRAMS / "rocm-migrate", "apply", "--dry-run", "--jobs", "1"]
MOST_OF_RUFF, MOST_MEGABYTES, MOST_OF_CLICK, MOST_GROWTH = 0.7, 300, 3, 12
SCRIPT = "import torch\n\n\ndef step(model, x):\n    return model(x.cuda()).to('cuda:0')\n"


class Cost(NamedTuple):
    seconds: float  # CPU time, user and system, of the process and its children
    megabytes: float


def measure(command: Sequence[object], folder: Path) -> Cost:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status):
        sys.exit(f"{' '.join(map(str, command))} failed in {folder}; run it there to see why.")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best_of(rounds: int, *runs: tuple[Sequence[object], Path]) -> list[Cost]:
    """The runs take turns, so that a busy machine slows them alike."""
    costs = [[measure(*run) for run in runs] for _ in range(rounds)]
    return [min(column) for column in zip(*costs, strict=True)]


def many_files(folder: Path, count: int) -> None:
    for number in range(count):
        file = folder / f"part{number // 50}" / f"step{number}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(SCRIPT)


def many_findings(folder: Path, count: int) -> None:
    lines = (f"x{number % 9} = x{number % 7}.cuda()\n" for number in range(count))
    (folder / "long.py").write_text("import torch\n" + "".join(lines))


def growth(fill: Callable[[Path, int], None], count: int, rounds: int) -> tuple[Cost, Cost]:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        fill(Path(small), count)
        fill(Path(large), 10 * count)
        once, tenfold = best_of(rounds, (PORT, Path(small)), (PORT, Path(large)))
    return tenfold, once


def report(what: str, cost: Cost, peer: Cost, most: float | None = None) -> bool:
    ratio = cost.seconds / peer.seconds
    limit = f" (at most {most})" if most else ""
    print(f"{what}: {cost.seconds:.3f} s / {peer.seconds:.3f} s = {ratio:.3g}{limit}", flush=True)
    return most is None or ratio <= most


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="a large tree of Python, such as unpacked wheels")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-libcst", action="store_true", help="leave out the slowest peer")
    options = parser.parse_args()
    tree, rounds = options.tree.resolve(), options.rounds
    ruff = shutil.which("ruff", path=PROGRAMS) or sys.exit("ruff is missing: run scripts/test.")

    lint = [ruff, "check", "--no-cache", "--isolated", "--exit-zero", "--quiet"]
    ours, theirs = best_of(rounds, (PORT, tree), (lint, tree))
    met = [report("apply --dry-run / ruff check", ours, theirs, MOST_OF_RUFF)]
    print(f"peak memory: {ours.megabytes:.0f} MB (at most {MOST_MEGABYTES})")
    met.append(ours.megabytes <= MOST_MEGABYTES)
    if not options.no_libcst:
        codemod = [sys.executable, Path(__file__).resolve().with_name("libcst_codemod.py")]
        report("apply --dry-run / LibCST codemod", ours, measure(codemod, tree))

    bare = [sys.executable, "-c", "import click"]
    usage, click = best_of(4 * rounds, ([PORT[0], "--help"], tree), (bare, tree))
    met.append(report("--help / import click", usage, click, MOST_OF_CLICK))
    met.append(report("20,000 / 2,000 files", *growth(many_files, 2000, 2), MOST_GROWTH))
    met.append(report("50,000 / 5,000 findings", *growth(many_findings, 5000, 2), MOST_GROWTH))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
