import json
import re
import shlex
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.ci.runner import ACTION, Runner
from tests.review.servers import TOKEN, GitHubServer
from tests.support import CHECKOUT, Sandbox, read_tree, require_tool, run

FIXABLE = "import tensorrt\n"
BLOCKED = '#include "NvInfer.h"\n'


@pytest.fixture
def runner(project, tmp_path):
    return Runner(project.root, tmp_path / "runner temp")


@pytest.fixture
def github(project, runner, tmp_path, monkeypatch):
    """A server with the project, which the job has as `actions/checkout` leaves it: shallow."""
    for name in ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    source = Sandbox(tmp_path / "source").write({"a.cpp": BLOCKED}).commit()
    source.write({"net/train.py": "import torch\n\nx = torch.ones(1).cuda()\n"}).commit()
    source.git("branch", "next")
    server = GitHubServer(tmp_path / "github")
    try:
        project.git("clone", "-q", "--depth=1", server.host(server.path, source), ".")
        project.git("checkout", "-q", "--detach")
        runner.environment["GITHUB_API_URL"] = server.url + server.api_path
        yield server
    finally:
        server.close()


def actionlint(project, workflows):
    files = {f".github/workflows/{at}.yml": text for at, text in enumerate(workflows)}
    project.write({**files, "action.yml": (CHECKOUT / "action.yml").read_bytes()}).commit()
    command = require_tool("actionlint"), "-shellcheck", require_tool("shellcheck")
    return run(*command, cwd=project.root, check=False)


def documented_workflows():
    blocks = re.findall(r"(?s)```yaml\n(name: .*?)```", (CHECKOUT / "docs/ci.md").read_text())
    return [block.replace("OWNER/rocm-migrate@REVISION", "./") for block in blocks]


def steps_as_a_workflow():
    """actionlint reads an action's inputs and outputs, and the steps only of a workflow."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})


def test_the_action_and_the_documented_workflows_pass_actionlint(project):
    workflows = documented_workflows()
    result = actionlint(project, [*workflows, steps_as_a_workflow()])
    assert (len(workflows), result.returncode, result.stdout) == (3, 0, "")


def test_actionlint_does_read_the_inputs_and_the_scripts(project):
    misspelt = documented_workflows()[1].replace("mode:", "mood:")
    unquoted = steps_as_a_workflow().replace("case $MODE in", "case $(echo $MODE) in")
    faults = actionlint(project, [misspelt, unquoted]).stdout
    assert 'input "mood" is not defined' in faults and "SC2086" in faults


def test_the_action_follows_the_schema_of_actions():
    command = require_tool("check-jsonschema"), "--builtin-schema", "github-actions"
    assert "ok" in run(*command, CHECKOUT / "action.yml").stdout


def test_the_docs_name_every_input_and_output():
    tables = (CHECKOUT / "docs/ci.md").read_text().partition("### Inputs and outputs")[2]
    names = re.findall("`(.*?)`", "".join(re.findall(r"(?m)^\|.*?\|", tables)))
    assert sorted(names) == sorted([*ACTION["inputs"], *ACTION["outputs"]])


def test_it_installs_itself_and_reports_outside_the_checkout(
    project, runner, tool, quick_pip, tmp_path
):
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/bash\n{shlex.quote(sys.executable)} "$@" || exit\n'
        '# The new environment borrows the dependencies.\nfolders=("${!#}"/lib/*/site-packages)\n'
        f'echo {shlex.quote(sysconfig.get_path("purelib"))} >"$folders/borrowed.pth"\n'
    )
    python.chmod(0o755)
    runner.given = {"python": {"python-path": str(python)}}
    runner.environment |= {**quick_pip, "GITHUB_ACTION_PATH": str(tool.root)}
    shadows = {f"{name}.py": "raise SystemExit(9)\n" for name in ("venv", "pip", "json", "click")}
    before = read_tree(project.write({"infer.py": FIXABLE, **shadows}).root)

    status, log, summary, outputs = runner.run()

    assert status == 1 and "infer.py:1:1" in log and "::error::" in log, log
    assert summary.startswith("## project on ROCm: ready after apply")
    assert (outputs["verdict"], outputs["score"]) == ("ready-after-apply", "0")
    assert "rocm_compat" in Path(outputs["html"]).read_text("utf-8")
    assert json.loads(Path(outputs["sarif"]).read_bytes())["version"] == "2.1.0"
    assert json.loads(Path(outputs["json"]).read_bytes()) == project.scan()
    assert read_tree(project.root) == before


@pytest.mark.parametrize(
    ("files", "inputs", "status", "verdict"),
    [
        ({"a.py": FIXABLE}, {"fail_on": "manual"}, 0, "ready-after-apply"),
        ({"a.cpp": BLOCKED}, {"fail_on": "manual"}, 1, "blocked"),
        (
            {"a.cpp": BLOCKED, "rocm-migrate.toml": 'fail-on = "manual"'},
            {"fail_on": "never"},
            0,
            "blocked",
        ),
        ({"a.py": FIXABLE, "-b $(c)/d.py": "x = 1"}, {"path": "-b $(c)"}, 0, "ready"),
        (
            {"a.py": FIXABLE, "b/c.py": FIXABLE},
            {"args": "--exclude\n*.py --profile minimal\n"},
            0,
            "ready",
        ),
    ],
)
def test_the_inputs_decide_what_fails(project, runner, files, inputs, status, verdict):
    project.write(files)
    outcome = runner.run(**inputs)
    assert (outcome.status, outcome.outputs["verdict"]) == (status, verdict), outcome.log


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"mode": "apply"}, "must be check or pr"),
        ({"fail_on": "all"}, "must be blocking, manual, mechanical or never"),
        ({"path": "missing", "fail_on": "never"}, "missing"),
        ({"args": "--nonsense", "fail_on": "never"}, "--nonsense"),
    ],
)
def test_a_bad_input_fails_the_job_and_gives_no_verdict(runner, inputs, words):
    status, log, summary, outputs = runner.run(**inputs)
    assert (status, summary, outputs["verdict"]) == (2, "", "") and words in log


def test_the_projects_code_is_logged_while_workflow_commands_are_off(project, runner):
    project.write({"a.py": "import tensorrt  # ##[error]\n"})
    paused = re.search(r"(?sm)^::stop-commands::(\w{32,})\n(.*)^::\1::\n(.*)", runner.run().log)
    assert "##[error]" in paused[2] and paused[3].startswith("::error::This project")


def test_it_opens_one_pull_request_in_spite_of_blockers(runner, github):
    for _ in range(2):
        status, log, summary, outputs = runner.run(
            mode="pr", base="next", branch="rocm", draft="true"
        )
        assert (status, outputs["verdict"]) == (0, "blocked"), log
        [pull] = github.pulls
        assert outputs["pull-request-url"] == github.link(pull)
        assert summary.endswith(f"Pull request: {github.link(pull)}\n")
        assert TOKEN not in log + summary
    assert (pull.base, pull.branch, pull.draft) == ("next", "rocm", True)
    assert "rocm_compat.device()" in github.git("show", "rocm:net/train.py")


def test_with_nothing_to_change_it_opens_nothing(runner, github):
    status, log, _, outputs = runner.run(mode="pr", path="net", args="--profile minimal")
    assert (status, outputs["pull-request-url"], github.pulls) == (0, "", []), log


def test_a_refused_token_fails_the_job(runner, github):
    status, log, _, outputs = runner.run(mode="pr", token="expired")
    assert (status, outputs["pull-request-url"], github.writes) == (2, "", [])
    assert re.search(r"(?m)^error: .*GH_TOKEN.*\n::\w+::\n\Z", log), log
