"""Only the bytes of the change move, and `git apply` gives the tree that `apply` writes."""

import os
import random
import re

import pytest

from rocm_migrate.engine.edits import Edit, EditSet, apply_edits
from rocm_migrate.engine.patch import render_patch, statistics
from rocm_migrate.engine.plan import FileChange

ENCODINGS = {
    "utf-8": "é 漢 \u2028 😀",
    "utf-8-sig": "é 漢",
    "latin-1": "éé \x85",
    "cp932": "漢字 ≒",
    "gbk": "显卡",
}
NAMES = ["a", "with space", "naïve", "漢", 'q"uote', "tab\there", "-dash", "back\\slash", "a b/c d"]
LINES = [
    "x = '{word}'; y = x.cuda()  # {word}",
    "# {word} x.cuda()",
    "\f",
    "",
    "z = (x  # {word}{end}  .cuda())",
    "s = '''{word}{end}-- .cuda(){end}'''",
    "if x:{end}\ty = f'{word} {{x.cuda()}}'",
    "w = 1 + \\{end}  x.cuda()",
    *["pass"] * 6,
]


def random_file(rng):
    encoding, word = rng.choice(list(ENCODINGS.items()))
    endings = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
    lines = [] if encoding.startswith("utf") else [f"# coding: {encoding}"]
    lines += ["import torch", *rng.choices(LINES, k=rng.randrange(25)), "last = x.cuda()"]
    text = "".join(
        line.format(word=word, end=rng.choice(endings)) + rng.choice(endings) for line in lines
    )
    data = (text if rng.random() < 0.6 else text.rstrip("\r\n")).encode(encoding)
    return data.replace(b"\x81\xe0", b"\x87\x90")  # cp932 would not write these back


@pytest.mark.parametrize("seed", range(8))
def test_any_encoding_line_end_and_name(project, seed):
    rng = random.Random(seed)
    files = {f"{name}{rng.choice(['.py', '.PY'])}": random_file(rng) for name in NAMES}
    files[os.fsdecode(b"latin\xe9.py")] = random_file(rng)
    project.write(files)
    modes = {path: rng.choice([0o644, 0o755, 0o600]) for path in files}
    for path, mode in modes.items():
        (project.root / path).chmod(mode)
    if seed % 2:
        project.commit()

    project.apply()

    for path, before in files.items():
        after = (project.root / path).read_bytes()
        compile(after, "ported", "exec")
        undone, imports = re.subn(rb"(\r\n|\r|\n)import rocm_compat", b"", after)
        assert imports == 1
        assert undone.replace(b".to(rocm_compat.device())", b".cuda()") == before
        assert b"last = x.to(" in after
        assert (project.root / path).stat().st_mode & 0o777 == modes[path]


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_make_a_patch_that_git_applies(project, seed):
    rng = random.Random(seed)

    def noise(most):
        pieces = [b"a", b"b", b"\n", b"\n", b"\r\n", b"-- ", b"\xff", b"\\"]
        return b"".join(rng.choices(pieces, k=rng.randrange(most)))

    changes = [FileChange("empty", None, b""), FileChange("new", None, noise(20) + b"x")]
    for number in range(150):
        before = noise(120)
        edits = EditSet()
        for _ in range(rng.randrange(1, 6)):
            start = rng.randint(0, len(before))
            edits.add([Edit(start, min(start + rng.randrange(6), len(before)), noise(5))])
        hints = list(edits) if number % 3 else ()
        changes.append(FileChange(f"f{number}", before, apply_edits(before, edits), hints))
    project.write({change.path: change.before for change in changes[2:]})

    patch = render_patch(changes)
    project.git("apply", "--whitespace=nowarn", input=patch, text=False)

    assert [(project.root / c.path).read_bytes() for c in changes] == [c.after for c in changes]
    counts = project.git("apply", "--numstat", input=patch, text=False).stdout.splitlines()
    added, removed = (sum(int(row.split()[column]) for row in counts) for column in (0, 1))
    assert statistics(patch) == (len(counts), added, removed)


def test_a_long_file_with_no_hints_still_gets_a_small_patch(project):
    before = b"".join(b"line %d\n" % number for number in range(20_000))
    after = before.replace(b"line 7\n", b"line 7\nnew\n").replace(b"line 19000\n", b"")
    patch = render_patch([FileChange("long", before, after)])
    assert statistics(patch) == (1, 1, 1)


def test_paths_start_at_the_repository_root(project):
    project.write({"apps/one/train.py": "import torch\nx.cuda()\n"}).commit()
    patch = project.apply("apps/one")
    assert b"+++ b/apps/one/train.py" in patch and b"+++ b/apps/one/rocm_compat/" in patch


def test_autocrlf_checkout(project):
    project.write({"train.py": "import torch\nx.cuda()\n"}).commit()
    project.git("config", "core.autocrlf", "true")
    (project.root / "train.py").unlink()
    project.git("checkout", ".")
    project.git("apply", input=project.cli("apply", "--dry-run").stdout_bytes, text=False)
    assert project.read("train.py").count("\r\n") == 3
    project.commit()
    project.git("rm", "-rq", "rocm_compat")
    project.git("checkout", "HEAD", ".")
    assert "\r\n" in project.read("rocm_compat/selector.py")
    assert project.apply() == b"" and project.scan()["verdict"] == "ready"
