"""Seeded tests of the C++ model against GCC's preprocessor, and of the rules on damaged input."""

import random
import re

import pytest

from rocm_migrate.languages.cpp.conditions import evaluate
from rocm_migrate.languages.cpp.tokens import Code
from tests.support import FIXTURES, require_tool, run

KERNELS = ("--select", "kernel", "--hipify", "builtin")
# Each @ becomes a name of its own, and GCC says which of them are code.
PIECES = [
    *("@", "@(@)", "@.@", "1'000'000 @", "0x1F'ff @", "'\"' @", "'\\'' @", "u8'a' @", "L'\\\\' @"),
    *('"@"', '"\\"@"', '"\\\\" @', '"/* @"', '"// @"', '"@ \\\n @"', "@ / @", "@ \\\n @", "\n"),
    *('R"(@ " @)"', 'R"x(@ )" \n @)x"', 'u8R"-(@\\)-" @'),
    *("// @\n", "// @ \\\n @\n", "// ' @\n", '/* " @ */', "/* @ \n // */ @", "/*/ @ */", "/**/@"),
]
DAMAGE = [
    *(b"#if __CUDA_ARCH__ >= 600\n", b"#ifdef A\n", b"#else\n", b"#endif\n", b"#elif\n", b"#if\n"),
    *(b"/*", b"*/", b'"', b"'", b'R"(', b"\\\n", b"(", b")", b"{", b"}", b"<<<", b">> >", b"##"),
    *(b"\xff", b"\0", b"\r", b"\r\n", b"\n", b"#include <cuda.h>", b'#include "a0.cu"\n', b";"),
    *(b"__shfl(", b"cudaFree", b"case CUFFT_NVSHMEM_FAILURE:", b"#define cudaFree(p)", b"asm("),
]


def preprocess(text, *flags):
    command = (require_tool("g++"), "-E", "-P", "-w", "-std=c++17", "-x", "c++", *flags, "-")
    return run(*command, input=text).stdout


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_names_in_code_are_those_that_gcc_expands(newline):
    pieces = random.Random(newline).choices(PIECES, k=2000)
    names = iter(f"name{number}" for number in range(10_000))
    text = re.sub("@", lambda _: next(names), " ".join(pieces)).replace("\n", newline)
    macros = "".join(f"#define {name} seen_{name}\n" for name in re.findall(r"name\d+", text))
    expanded = re.findall(r"seen_(name\d+)", preprocess(macros + text))
    found = Code(text.encode()).find(re.findall(r"name\d+", text))
    assert [text[token.start : token.end] for token in found] == expanded


def condition(chance, depth):
    if not depth:
        return chance.choice(["A", "B", "C", "defined(A)", "defined C", "0", "3", "0x10", "017u"])
    sign = chance.choice(["&&", "||", "==", "!=", "<", ">=", "+", "*", "&", "|", "^"])
    text = f"{condition(chance, depth - 1)} {sign} {condition(chance, chance.randrange(depth))}"
    return chance.choice(["{}", "({})", "!({})"]).format(text)


def test_conditions_have_the_value_that_gcc_gives():
    chance = random.Random(1)
    conditions = [condition(chance, chance.randrange(4)) for _ in range(1000)]
    text = "".join(f"#if {each}\nTrue\n#else\nFalse\n#endif\n" for each in conditions)
    expected = preprocess(text, "-DA=5", "-DB=0").split()
    assert [str(evaluate(each, {"A": 5, "B": 0, "C": None})) for each in conditions] == expected
    guesses = [str(evaluate(each, {"B": 0})) for each in conditions]
    assert all(guess in ("None", value) for guess, value in zip(guesses, expected, strict=True))


def damaged(chance, data):
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(data) + 1)
        if chance.random() < 0.5:
            start = data.rfind(b"\n", 0, start) + 1
        data = data[:start] + chance.choice(DAMAGE) + data[start + chance.choice([0, 0, 3, 40]) :]
    return data


def damaged_files(seed):
    chance = random.Random(seed)
    originals = sorted([*FIXTURES.glob("cases/native/*/*.cu*"), *FIXTURES.glob("kernels/*/*.cu")])
    files = {f"a{n}.cu": damaged(chance, chance.choice(originals).read_bytes()) for n in range(60)}
    return {name: data for name, data in files.items() if not has_an_endless_include(data)}


def has_an_endless_include(data):
    """An unclosed comment or string starts on its line. `apply` refuses to put `#endif` in that."""
    code = Code(data + b"\n\nthe_end")
    return any(include.directive.end > len(data) + 2 for include in code.includes)


@pytest.mark.parametrize("layout", ["hip", "single-source"])
@pytest.mark.parametrize("seed", range(2))
def test_damaged_sources_crash_no_rule_and_keep_every_promise(project, seed, layout):
    patch = project.write(damaged_files(seed)).apply(*KERNELS, "--layout", layout)
    assert patch.count(b"diff --git") > 40


def test_a_repair_inside_code_that_is_left_out_goes_with_it(project):
    source = """
        int name(int status) {
          switch (status) {
            case CUFFT_NVSHMEM_FAILURE:
              k<< <1, 1>> >();
              break;
          }
        }
    """
    project.write({"a.cu": source}).apply(*KERNELS)
    assert "<" not in project.read("a.hip").partition("switch")[2]
