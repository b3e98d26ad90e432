"""The shims compute what CUDA's functions do. They run on the CPU, with g++."""

import operator
import random
import struct

from rocm_migrate.hipify import shims
from tests.support import require_tool, run


def output_of(project, program, *names):
    project.write({"shims.h": "".join(shims.render(names)).encode()})
    flags = ("-std=c++17", "-pthread", "-D__HIPCC__", "-o", "program")
    run(require_tool("g++"), *flags, program, cwd=project.root)
    lines = run(project.root / "program").stdout.splitlines()
    return [list(map(int, line.split())) for line in lines]


def packed(operation, code, x, y, *, saturates=False):
    """An operation on each part of two words; `code` is the part's letter for `struct`."""
    bits = 8 * struct.calcsize(code)
    low = -(1 << bits - 1) if code.islower() else 0
    parts = (struct.unpack(f"<{32 // bits}{code}", struct.pack("<I", word)) for word in (x, y))
    results = map(operation, *parts)
    if saturates:
        results = (min(max(result, low), low + (1 << bits) - 1) for result in results)
    return sum(result % (1 << bits) << bits * place for place, result in enumerate(results))


def test_packed_integers_agree_with_their_definitions(project):
    definitions = {
        "__vmins2": lambda x, y: packed(min, "h", x, y),
        "__vmaxu4": lambda x, y: packed(max, "B", x, y),
        "__vabsdiffs4": lambda x, y: packed(lambda a, b: abs(a - b), "b", x, y),
        "__vaddss4": lambda x, y: packed(operator.add, "b", x, y, saturates=True),
        "__vsubus2": lambda x, y: packed(operator.sub, "H", x, y, saturates=True),
        "__vsub4": lambda x, y: packed(operator.sub, "B", x, y),
        "__vcmplts2": lambda x, y: packed(lambda a, b: -(a < b), "h", x, y),
    }
    words = [0, 0x7F7F7F7F, 0x80008080, 0xFFFFFFFF, *random.Random(1).sample(range(1 << 32), 8)]
    prints = "".join(f'printf("%u ", {name}(x, y));' for name in definitions)
    program = f"""
        #include <cstdio>
        #define __host__
        #define __device__
        #include "shims.h"
        int main() {{
          unsigned words[] = {{{", ".join(map(str, words))}}};
          for (unsigned x : words) for (unsigned y : words) {{ {prints} puts(""); }}
        }}
    """
    project.write({"main.cpp": program})
    expected = [[compute(x, y) for compute in definitions.values()] for x in words for y in words]
    assert output_of(project, "main.cpp", "packed_integers") == expected


def test_a_16_bit_swap_leaves_its_neighbour_alone(project):
    program = """
        #include <cstdio>
        #define __device__
        unsigned atomicCAS(unsigned *word, unsigned expected, unsigned value) {
          return __sync_val_compare_and_swap(word, expected, value);
        }
        #include "shims.h"
        int main() {
          alignas(4) volatile unsigned short pair[] = {1, 2};
          printf("%d ", atomicCAS((unsigned short *)pair + 1, 2, 7));
          printf("%d ", atomicCAS((unsigned short *)pair, 9, 8));
          printf("%d %d", pair[0], pair[1]);
        }
    """
    project.write({"main.cpp": program})
    assert output_of(project, "main.cpp", "short_swap") == [[2, 1, 1, 7]]
