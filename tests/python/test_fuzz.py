"""Damaged files are either ported to something that parses, or named and left alone."""

import random

import pytest

from tests.python.test_notebooks import notebook
from tests.support import FIXTURES

SPLINTERS = [
    b"(",
    b")",
    b"'",
    b'"',
    b"\\",
    b"\n",
    b"\r",
    b"\t",
    b"\0",
    b"\xff",
    b"#",
    b"{",
    b";",
    b" ",
]


@pytest.mark.parametrize("seed", range(3))
def test_damaged_python_and_notebooks(project, seed):
    rng = random.Random(seed)
    originals = [(".py", file.read_bytes()) for file in sorted(FIXTURES.glob("cases/device/*.py"))]
    originals += [(".ipynb", notebook().encode())] * 5
    for number in range(100):
        suffix, data = rng.choice(originals)
        for _ in range(rng.randrange(1, 3)):
            at = rng.randrange(len(data))
            data = data[:at] + rng.choice([b"", *SPLINTERS]) + data[at + rng.randrange(3) :]
        project.write({f"file{number}{suffix}": data})
    skipped = {entry["path"] for entry in project.scan()["skipped"]}
    patch = project.apply()
    assert skipped and patch.count(b"+++ b/file") > 10
    assert not [path for path in skipped if f"+++ b/{path}\n".encode() in patch]
