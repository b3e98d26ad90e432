"""`scan -o` replaces a report whole, or not at all."""

import json
import os
import sys

from tests.support import read_tree, run

TOOL = (sys.executable, "-m", "rocm_migrate")
CODE = "import torch\nx.cuda()\n"


def test_a_failed_write_keeps_every_earlier_report(project):
    outputs = ("-o", "r.json", "-o", "r.html")
    project.write({"a.py": CODE}).cli("scan", *outputs)
    before = read_tree(project.write({"b.py": CODE}).root)
    limited = ("bash", "-c", 'ulimit -f 8; exec "$@"', "-")  # room for the JSON, not for the page
    result = run(*limited, *TOOL, "scan", *outputs, cwd=project.root, check=False)
    assert result.returncode == 2 and "r.html: the report cannot be written" in result.stderr
    assert read_tree(project.root) == before


def test_a_run_that_scans_no_project_keeps_the_earlier_report(project):
    project.write({"a.py": CODE}).cli("scan", "-o", "r.json")
    before = project.read("r.json")
    project.cli("scan", "../gone", "../lost", "-o", "r.json", expect=2)
    assert project.read("r.json") == before


def test_a_link_and_the_mode_of_its_target_stay(project, tmp_path):
    target = tmp_path / "kept.json"
    target.touch(mode=0o600)
    (tmp_path / "link.json").symlink_to(target)
    project.write({"a.py": CODE}).cli("scan", "-o", tmp_path / "link.json")
    assert json.loads(target.read_text())["verdict"] == "ready"
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_device_is_written_to_and_not_replaced(project):
    project.write({"a.py": CODE})
    result = run(*TOOL, "scan", "--format", "json", "-o", "/dev/stdout", cwd=project.root)
    assert json.loads(result.stdout)["verdict"] == "ready" and os.path.islink("/dev/stdout")
