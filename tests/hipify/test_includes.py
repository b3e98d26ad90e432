"""The include graph."""

import random

from rocm_migrate.hipify.analysis.includes import reach
from rocm_migrate.languages.cpp.reachability import Reachability


def test_the_bit_sets_agree_with_a_plain_search():
    for seed in range(200):
        chance = random.Random(seed)
        names = [f"f{n}" for n in range(chance.randint(1, 12))]
        edges = {name: chance.choices(names, k=chance.randint(0, 2)) for name in names}
        sets = Reachability(edges.get)
        for start in chance.sample(names, len(names)):
            expected = sorted(name for name in reach([start], edges.get) if name < "f5")
            assert sets.where(start, "early", lambda name: name < "f5") == expected, seed


def test_a_chain_deeper_than_the_call_stack_is_ported(project):
    depth = 400
    project.write({f"h{n}.h": f'#include "h{n + 1}.h"\ncudaEvent_t e{n};\n' for n in range(depth)})
    project.write({f"h{depth}.h": "#include <cuda_runtime.h>\n", "a.cu": '#include "h0.h"\n'})
    flags = ("--select", "cuda-source", "--hipify", "builtin", "--layout", "single-source")
    report = project.scan(*flags)
    assert (report["skipped"], len(report["findings"])) == ([], depth + 1)
