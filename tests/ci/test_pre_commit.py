import json

from tests.support import GIT_ENVIRONMENT, require_tool, run

TRAINING = "import torch\n\nx = torch.zeros(1).cuda()\nprint('OK')\n"


def test_the_hooks_under_the_real_pre_commit(project, tool, quick_pip, tmp_path):
    revision = tool.commit().git("rev-parse", "HEAD").stdout.strip()
    hooks = [{"id": f"rocm-migrate{suffix}"} for suffix in ("", "-apply", "-scan")]
    config = {"repos": [{"repo": tool.root.as_uri(), "rev": revision, "hooks": hooks}]}
    project.write({".pre-commit-config.yaml": json.dumps(config), "old.py": TRAINING}).commit()
    environment = {**GIT_ENVIRONMENT, **quick_pip, "PRE_COMMIT_HOME": str(tmp_path / "cache")}

    def hook(name):
        project.git("add", "-A")
        command = require_tool("pre-commit"), "run", name
        return run(*command, cwd=project.root, env=environment, check=False)

    project.write({"my train.py": TRAINING, "docs/notes.txt": "Notes\n"})
    refused = hook("rocm-migrate")
    assert refused.returncode == 1 and "-x = torch.zeros(1).cuda()" in refused.stdout, refused
    assert project.read("my train.py") == TRAINING

    assert "files were modified by this hook" in hook("rocm-migrate-apply").stdout
    assert ".cuda()" not in project.read("my train.py") and project.read("old.py") == TRAINING
    assert hook("rocm-migrate").returncode == 0

    project.write({"serve/infer.py": "import tensorrt\n"})
    scanned = hook("rocm-migrate-scan")
    assert scanned.returncode == 1 and "serve/infer.py:1:" in scanned.stdout, scanned
