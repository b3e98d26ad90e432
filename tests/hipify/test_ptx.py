"""PTX with no translation is named. `test_documented.py` runs the translations."""

import random
import re

import pytest

from rocm_migrate.hipify.ptx.translation import Argument, translate
from rocm_migrate.languages.cpp.ptx import PtxError
from tests.support import FIXTURES

ONLY_PTX = ("--select", "inline-ptx", "--hipify", "builtin", "--layout", "single-source")


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ('"add.u32 %0, %0, 1; wgmma.fence.sync.aligned;" : "+r"(v)', "wgmma.fence.sync.aligned"),
        ('"ld.global.L2::cache_hint.u32 %0, [0], 1;" : "=r"(v)', "ld.global.L2::cache_hint.u32"),
        ('"mov.u32 %0, %%smid;" : "=r"(v)', "%smid"),
        ('"bar.sync 1, 64;"', "bar.sync for a part of a block"),
        ('"addc.u32 %0, 0, 0;" : "=r"(v)', "a carry from another"),
        ('"add.cc.u32 %0, 1, 1; subc.u32 %0, 0, 0;" : "=r"(v)', "subc.u32 on the carry of add.cc"),
        ('"mov.u32 %0, " NUMBER ";" : "=r"(v)', "text that a macro puts together"),
        ('"@p mov.u32 %0, 1;" : "=r"(v)', "the name p"),
        ('"add.u32 %0, 1;" : "=r"(v)', "add.u32 with these operands"),
    ],
)
def test_what_has_no_translation_is_named(project, statement, named):
    project.write({"a.cu": f"__device__ void f(int v) {{ asm volatile({statement}); }}\n"})
    [finding] = project.findings(*ONLY_PTX)
    assert finding["category"] == "manual" and named in finding["message"]


def test_line_ends_and_comments_stay(project):
    line = b'  asm("popc.b32 %0, %1;" : "=r"(v) : "r"(v));  // dur\xe9e\r\n'
    project.write({"a.cu": b"__device__ void f(int v) {\r\n" + line + b"}\r\n"}).apply(*ONLY_PTX)
    ported = (project.root / "a.cu").read_bytes()
    assert line in ported and b"  v = __popc((unsigned)v);  // dur\xe9e\r\n" in ported


def test_damaged_ptx_is_translated_or_refused():
    templates = re.findall(
        r'asm[ \w]*\("([^"]+)"', (FIXTURES / "kernels/documented/ptx.cuh").read_text()
    )
    words = [word for text in templates for word in re.findall(r"[\w%]+|\W", text)]
    choice, outcomes = random.Random(13), set()
    for _ in range(3000):
        parts = re.findall(r"[\w%]+|\W", choice.choice(templates))
        parts[choice.randrange(len(parts))] = choice.choice(["", *words])
        arguments = [Argument(choice.choice(["=r", "+f", "l", "n", "h"]), "x") for _ in range(5)]
        try:
            outcomes.add(bool(translate("".join(parts), arguments)))
        except PtxError:
            outcomes.add(False)
    assert outcomes == {True, False}
