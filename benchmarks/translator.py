"""Times the built-in translator beside hipify-perl, and how it scales. See docs/cuda-cpp.md."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from speed import PORT, best_of, growth, measure, report

MOST_OF_PERL, MOST_GROWTH = 0.1, 12
TRANSLATE = [*PORT, "--select", "kernel", "--hipify", "builtin", "--layout", "hip"]
SUFFIXES = (".cu", ".cuh", ".c", ".cpp", ".h", ".hpp")
FUNCTION = """\
#ifdef OPTION_{0}
#include <cuda.h>
#endif
__global__ void kernel_{0}(int *values) {{
#if __CUDA_ARCH__ >= 600
  values[0] = __shfl_down_sync(0xffffffff, values[1], 1);
#endif
}}
void run_{0}(int *values) {{ kernel_{0}<< <1, 32>> >(values); cudaFree(values); }}
"""


def one_long_file(folder: Path, count: int) -> None:
    (folder / "long.cu").write_text("".join(map(FUNCTION.format, range(count))))


def many_files(folder: Path, count: int) -> None:
    (folder / "Makefile").write_text("NVCC = nvcc\n")
    (folder / "common.h").write_text("#include <cuda_runtime.h>\n")
    for number in range(count):
        (folder / f"part{number}.cu").write_text('#include "common.h"\n' + FUNCTION.format(number))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="a CUDA project; it is not changed")
    parser.add_argument("--rounds", type=int, default=3, help="hipify-perl is slow, and runs once")
    parser.add_argument("--one-in", type=int, default=50, help="hipify-perl's share of the files")
    options = parser.parse_args()
    if not shutil.which("hipify-perl"):
        sys.exit("hipify-perl is not on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(options.tree, Path(scratch, "tree"), symlinks=True))
        files = sorted(p.relative_to(copy) for p in copy.rglob("*") if p.suffix in SUFFIXES)
        [ours] = best_of(options.rounds, (TRANSLATE, copy))
        # As it comes, hipify-perl needs about a minute for 3,000 lines, so it gets only some files.
        some = files[:: options.one_in]
        usual = measure(["hipify-perl", "-no-output", *some], copy)
        quiet = measure(["hipify-perl", "-quiet-warnings", "-inplace", *files], copy)
    title = f"all {len(files)} files / hipify-perl"
    passed = [report(f"{title} on {len(some)} of them", ours, usual, MOST_OF_PERL)]
    report(f"{title} -quiet-warnings on all, in one process", ours, quiet)
    for what, fill, count in (("findings", one_long_file, 1000), ("files", many_files, 300)):
        passed.append(report(f"ten times the {what}", *growth(fill, count, 1), MOST_GROWTH))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
