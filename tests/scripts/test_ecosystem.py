"""The ecosystem check passes a sound port, and catches each fault of a faulty rule."""

import os
import re
import sys

import pytest

from tests.support import CHECKOUT, Sandbox, require_tool, run

FAULTY_RULE = """
    from rocm_migrate.api import Fix, file_rule

    @file_rule("*.py", trigger="# trap")
    def faulty(source):
        end = source.line_span(1)[1]
        yield source.works((0, 1), "A trap.", Fix([{edit}]))
"""


def ecosystem(project, *arguments, **options):
    return run(sys.executable, CHECKOUT / "scripts/ecosystem", project.root, *arguments, **options)


def pack_with(rule, folder):
    """The environment in which this rule is installed."""
    pack = Sandbox(folder).write(
        {
            "faulty_rules.py": rule,
            "faulty-1.dist-info/METADATA": "Name: faulty\nVersion: 1\n",
            "faulty-1.dist-info/entry_points.txt": "[rocm_migrate.rules]\nfaulty = faulty_rules\n",
        }
    )
    return {"PYTHONPATH": str(pack.root)}


def test_findings_are_compared_with_an_earlier_run(project, tmp_path):
    project.write({"one/a.py": "import torch\nx = torch.ones(1).cuda()\n"})
    assert (
        "ok    one: 1 works"
        in ecosystem(project, "--no-compile", "--save", tmp_path / "run.json").stdout
    )
    project.write({"one/a.py": "import torch\ntorch.cuda.synchronize()\n"})
    output = ecosystem(project, "--no-compile", "--since", tmp_path / "run.json").stdout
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
    environment = pack_with(FAULTY_RULE.format(edit=edit), tmp_path / "pack")
    project.write({"one/a.py": "x = 1  # trap\n"})
    result = ecosystem(project, "--no-compile", env=environment, check=False)
    assert result.returncode == 1 and fault in result.stdout


def test_the_compilers_catch_what_a_patch_breaks_and_nothing_else(project, tmp_path):
    rule = """
        import re
        from rocm_migrate.api import Fix, file_rule

        @file_rule(("*.cu", "*.h"))
        def faulty(source):
            for mark in re.finditer(rb"// becomes (.*)", source.code):
                edit = source.edit(mark.span(), mark[1].decode())
                yield source.works(mark.span(), "A trap.", Fix([edit]))
    """
    own_port = "#ifdef APP_USE_HIP\n#include <hip/hip_version.h>\n// becomes broken\n#endif\n"
    project.write(
        {
            "one/host_pass.cu": '#include "host.h"\n',
            "one/host.h": "#ifndef __CUDA_ARCH__\n// becomes broken\n#endif\n",
            "one/own_port.cu": own_port,
            "one/harmless.cu": "// becomes int fine;\n",
            "one/broken_before.cu": "broken\n// becomes int fine;\n",
            "one/untouched.cu": "broken\n",
        }
    )
    folders = [os.path.dirname(require_tool(name)) for name in ("nvcc", "hipcc")]
    environment = pack_with(rule, tmp_path / "pack")
    environment["PATH"] = os.pathsep.join([*folders, os.environ["PATH"]])
    arguments = ("--cache", tmp_path / "cache.json", "--", "--select", "faulty")
    first, again = (ecosystem(project, *arguments, env=environment, check=False) for _ in "12")
    assert (first.returncode, first.stdout) == (1, again.stdout)
    assert re.findall(r"no longer compiles with (.*?: \S+):", first.stdout) == [
        "nvcc: host_pass.cu",
        "its own HIP build: own_port.cu",
    ]
    assert first.stdout.splitlines()[-6:-1] == [
        "its own HIP build: broken: 1 file",
        "nvcc: broken: 1 file",
        "nvcc: compiles: 1 file",
        "nvcc: does not compile before: 1 file",
        "nvcc: same code: 1 file",
    ]
