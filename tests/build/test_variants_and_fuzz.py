import codecs
import random
import re

import pytest

from rocm_migrate.engine.analysis import analyse
from rocm_migrate.engine.discovery import discover
from rocm_migrate.engine.plan import build_plan, fixable
from rocm_migrate.languages import cmake, make
from tests.support import FIXTURES, Sandbox, read_tree, require_tool, run

SETUP = b"""\
from torch.utils.cpp_extension import (
    CUDA_HOME,
    CUDAExtension,
)
flags = [
    "-G",
    "-lineinfo",
]
if CUDA_HOME is not None:
    CUDAExtension("x", [], extra_compile_args={"nvcc": flags})
flags.append("--use_fast_math")
"""
VARIANTS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "no final newline": lambda data: data.rstrip(b"\n"),
}
BUILD_FILES = {
    "cmake": ["CMakeLists.txt", "kernels/CMakeLists.txt"],
    "make": ["Makefile", "config.mk"],
    "extension": ["setup.py"],
}


def sample(folder, kind):
    project = Sandbox(folder)
    return (
        project.write({"setup.py": SETUP}) if kind == "extension" else project.copy(f"build/{kind}")
    )


@pytest.mark.parametrize("kind", BUILD_FILES)
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, kind, variant):
    plain, other = sample(tmp_path / "plain", kind), sample(tmp_path / "other", kind)
    save = VARIANTS[variant]
    other.write({path: save((other.root / path).read_bytes()) for path in BUILD_FILES[kind]})
    assert other.findings("--select", "build") == plain.findings("--select", "build")
    plain.apply("--select", "build")
    other.apply("--select", "build")
    for path, (data, _) in read_tree(plain.root).items():
        expected = save(data) if path in BUILD_FILES[kind] else data
        assert (other.root / path).read_bytes().rstrip(b"\r\n") == expected.rstrip(b"\r\n")


def mutated(text, chance):
    """Lines are swapped and doubled, and pieces of the file and of its syntax are thrown in."""
    lines = text.splitlines(keepends=True)
    for _ in range(chance.randrange(3)):
        lines.insert(chance.randrange(len(lines)), chance.choice(lines))
    pieces = re.findall(r"\s+|[\w-]+|.", "".join(lines))
    noise = [
        *"()\"'#$<>{}[];:=,\\\t\n\xe9",
        "$(",
        "${",
        "$<",
        "[[",
        "\\\n",
        "-Xcompiler",
        "define ",
    ]
    for _ in range(chance.randrange(5)):
        at = chance.randrange(len(pieces))
        pieces[at : at + chance.randrange(2)] = [chance.choice(chance.choice([noise, pieces]))]
    return "".join(pieces)


def ported(project):
    """The plan's files, written without the command line, which would be ten times slower."""
    analysis = analyse(discover([project.root], {"select": ("build",), "hipify": "builtin"}))
    assert not [entry for entry in analysis.skipped if "crashed" in entry.reason]
    plan = build_plan(analysis.project, fixable(analysis.findings, analysis.project.settings))
    assert not plan.skipped
    project.write({change.path: change.after for change in plan.changes})
    return plan.changes


def test_mutated_makefiles_keep_their_nvidia_commands(tmp_path):
    chance = random.Random(1)
    text = "".join(
        (FIXTURES / "build/make" / name).read_text() for name in ("config.mk", "Makefile")
    )
    text = text.replace("include config.mk", "")
    project, program = sample(tmp_path / "project", "make"), require_tool("make")
    (project.root / "config.mk").unlink()
    compared = 0
    for _ in range(120):
        project.write({"Makefile": mutated(text, chance).encode()})
        before = run(program, "-n", cwd=project.root, check=False)
        ported(project)
        if before.returncode == 0:
            assert run(program, "-n", cwd=project.root).stdout == before.stdout
            for_hip = run(program, "-n", "USE_HIP=1", cwd=project.root).stdout
            assert for_hip.count("\n") <= before.stdout.count("\n")
            assert not ported(project)
            compared += 1
    assert compared > 40


def test_mutated_cmake_files_are_ported_once_or_refused(tmp_path):
    chance = random.Random(2)
    text = "".join((FIXTURES / "build/cmake" / name).read_text() for name in BUILD_FILES["cmake"])
    changed = 0
    for number in range(150):
        project = Sandbox(tmp_path / str(number))
        project.write({"CMakeLists.txt": mutated(text, chance).encode()})
        changed += bool(ported(project))
        assert not ported(project)
    assert changed > 50


def test_the_cmake_parser_splits_arguments_as_cmake_does(tmp_path):
    chance = random.Random(3)
    arguments = [
        "a",
        '"b c"',
        '"d\\"e"',
        "[[f ) g]]",
        "[=[h]]i]=]",
        'j="k l"',
        "m\\ n",
        "(o)",
        "$(p)",
    ]
    gaps = [" ", "\n", "\t", " # q )\n", " #[[ r\n) ]] "]
    calls = [
        "count({})\n".format(
            "".join(
                chance.choice(arguments) + chance.choice(gaps) for _ in range(chance.randrange(6))
            )
        )
        for _ in range(300)
    ]
    script = tmp_path / "count.cmake"
    script.write_text("function(count)\nmessage(${ARGC})\nendfunction()\n" + "".join(calls))
    counted = run(require_tool("cmake"), "-P", script).stderr.split()
    assert [str(len(command.arguments)) for command in cmake.parse("".join(calls), 0)] == counted


def test_makes_words_cover_all_but_white_space():
    chance = random.Random(4)
    pieces = ["a", " ", "$(", ")", "${", "}", '"', "'", "\\", ";", "&&", "|", "$", "\n", "-x"]
    for _ in range(2000):
        text = "".join(chance.choices(pieces, k=chance.randrange(12)))
        words = make.words_of(text)
        assert all(word.text and text[word.start : word.end] == word.text for word in words)
        assert re.sub(r"[\s\\]", "", "".join(w.text for w in words)) == re.sub(r"[\s\\]", "", text)
