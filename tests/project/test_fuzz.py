"""Damaged files never crash a rule, and what is made from them still parses."""

import os
import random
import re

import dockerfile
import pytest
import yaml

from rocm_migrate.languages.shell import commands, quoted
from tests.support import FIXTURES, read_tree

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "12"))
FILES = {path: data.decode() for path, (data, _) in read_tree(FIXTURES / "project_files").items()}
FILES["old/setup.py"] = (
    "A = ['torch==2.1.0']\nA += [B, *A]\nsetup(install_requires=A + ['pycuda'])\n"
)
FILES["poetry/pyproject.toml"] = (
    '[tool.poetry.dependencies]\npython = "^3.9"\ntorch = [{version = "^2.0", python = "<3.12"}]\n'
)
SPLINTERS = [
    *"\"'\\\n#[]{}:;$=&|*-@% \t\0é\x85\x0c",
    "\\\n",
    "${",
    "<<EOF",
    " && ",
    "-r ",
    "+cu118",
]
SPLINTERS += ["torch", "pip install ", "FROM ", "RUN ", "COPY ", "ENV ", "\n- ", "9" * 30, ".*"]


def damaged(text, rng):
    parts = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(parts))
        parts[at : at + rng.randint(0, 3)] = [rng.choice(SPLINTERS)][: rng.randint(0, 3)]
    lines = "".join(parts).split("\n")
    if rng.random() < 0.4:
        lines.insert(rng.randrange(len(lines)), lines.pop(rng.randrange(len(lines))))
    return "\n".join(lines)


def parses(path, text):
    try:
        if path.endswith(".yml"):
            yaml.compose(text, yaml.SafeLoader)
        elif "Dockerfile" in path:
            dockerfile.parse_string(text)
    except (yaml.YAMLError, dockerfile.GoParseError, ValueError):
        return False
    return True


@pytest.mark.parametrize("seed", range(2))
def test_damaged_projects(project, seed):
    rng = random.Random(seed)
    files = {
        f"{n}/{path}": damaged(text, rng) for n in range(ROUNDS) for path, text in FILES.items()
    }
    project.write({path: text.encode() for path, text in files.items()})
    project.apply("--select", "project", "--unsafe-fixes")
    rocm_files = read_tree(project.root).keys() - files.keys()
    assert len(rocm_files) > 2 * ROUNDS
    for rocm_file in rocm_files:
        original = re.sub("[-.]rocm", "", rocm_file)
        if parses(original, files.get(original, "")):
            assert parses(rocm_file, project.read(rocm_file)), rocm_file


def test_quoted_words_are_read_back():
    rng = random.Random(0)
    for _ in range(500):
        words = ["".join(rng.choices("ab <>=;&|#()[]*", k=rng.randint(1, 6))) for _ in range(4)]
        (command,) = commands(" ".join(["pip", *map(quoted, words)]))
        assert [word.text for word in command] == ["pip", *words]
