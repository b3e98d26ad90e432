"""The ecosystem check passes a sound port, and catches each fault of a faulty rule."""

import sys

import pytest

from tests.support import CHECKOUT, Sandbox, run

FAULTY_RULE = """
    from rocm_migrate.api import Fix, file_rule

    @file_rule("*.py", trigger="# trap")
    def faulty(source):
        end = source.line_span(1)[1]
        yield source.works((0, 1), "A trap.", Fix([{edit}]))
"""


def ecosystem(project, *arguments, **options):
    return run(sys.executable, CHECKOUT / "scripts/ecosystem", project.root, *arguments, **options)


def test_findings_are_compared_with_an_earlier_run(project, tmp_path):
    project.write({"one/a.py": "import torch\nx = torch.ones(1).cuda()\n"})
    assert "ok    one: 1 works" in ecosystem(project, "--save", tmp_path / "run.json").stdout
    project.write({"one/a.py": "import torch\ntorch.cuda.synchronize()\n"})
    output = ecosystem(project, "--since", tmp_path / "run.json").stdout
    assert "- a.py:2 cuda-call (works)" in output and "+ a.py:2 cuda-api (works)" in output
    assert project.read("one/a.py").endswith("torch.cuda.synchronize()\n")


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ("1 / 0", "crash: a.py: the rule faulty crashed"),
        ("source.edit((0, end), '(')", "no longer parses: a.py"),
        ("source.edit((0, end), 'nowhere')", "new undefined name: a.py"),
        ("source.insert(end, '!')", "does not settle"),
    ],
)
def test_a_fault_is_caught(project, tmp_path, edit, fault):
    pack = Sandbox(tmp_path / "pack").write(
        {
            "faulty_rules.py": FAULTY_RULE.format(edit=edit),
            "faulty-1.dist-info/METADATA": "Name: faulty\nVersion: 1\n",
            "faulty-1.dist-info/entry_points.txt": "[rocm_migrate.rules]\nfaulty = faulty_rules\n",
        }
    )
    project.write({"one/a.py": "x = 1  # trap\n"})
    result = ecosystem(project, env={"PYTHONPATH": str(pack.root)}, check=False)
    assert result.returncode == 1 and fault in result.stdout
