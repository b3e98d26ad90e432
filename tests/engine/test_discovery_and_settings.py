import os

import pytest

CODE = "import torch\nx.cuda()\n"


def analysed(project, *arguments):
    return sorted({finding["path"] for finding in project.findings(*arguments)})


@pytest.mark.parametrize("in_git", [True, False])
def test_only_the_projects_own_files_are_analysed(project, in_git):
    files = ["a.py", "build/tool.py", "env/x.py", "gen/keep.py", "gen/out.py", "logs/x.py"]
    files += ["build/lib/a.py", "out/x.py", "vendor/sub/x.py", "myenv/lib/x.py"]
    project.write(dict.fromkeys(files, CODE))
    project.write(
        {
            ".gitignore": "logs/\n",
            "gen/.gitignore": "*.py\n!keep.py\n",
            "myenv/pyvenv.cfg": "",
            "out/CMakeCache.txt": "",
            "bin/train": "#!/usr/bin/env python3\n" + CODE,
            "kernel.jl": "using CUDA\n",
        }
    )
    if in_git:
        project.commit()
    project.git("init", "-q", "vendor/sub")
    assert analysed(project) == ["a.py", "bin/train", "build/tool.py", "env/x.py", "gen/keep.py"]
    skipped = [entry["path"] for entry in project.scan()["skipped"]]
    assert skipped == ["build/lib/", "kernel.jl", "myenv/", "out/", "vendor/sub/"]


def test_a_folder_that_its_repository_ignores_is_a_project_of_its_own(project):
    project.write({".gitignore": "tmp/\n", "tmp/p/a.py": CODE}).commit()
    assert analysed(project, "tmp/p") == ["a.py"]


def test_paths_and_excludes_narrow_the_run(project):
    project.write(dict.fromkeys(["a.py", "b.py", "old/c.py", "old/d.py"], CODE)).commit()
    assert analysed(project, "a.py", "old/c.py") == ["a.py", "old/c.py"]
    assert analysed(project, "--exclude", "old", "--exclude", "b.*") == ["a.py"]
    assert "no such file" in project.cli("scan", "nowhere", expect=2).stderr


def test_nothing_is_read_or_written_through_a_link(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "x.py").write_text(CODE)
    project.write({"a.py": CODE})
    for name, target in {"x.py": outside / "x.py", "loop": ".", "rocm_compat": outside}.items():
        (project.root / name).symlink_to(target)
    os.mkfifo(project.root / "pipe.py")
    result = project.cli("apply")
    assert all(f"warning: {name}" in result.stderr for name in ("x.py", "pipe.py", "rocm_compat/"))
    assert os.listdir(outside) == ["x.py"] and project.read("x.py") == project.read("a.py") == CODE


@pytest.mark.parametrize(
    ("file", "header"), [("rocm-migrate.toml", ""), ("pyproject.toml", "[tool.rocm-migrate]\n")]
)
def test_settings_are_read_and_flags_win(project, file, header):
    settings = 'version = 1\nprofile = "minimal"\nexclude = ["b.py"]\nignore = ["cuda-api"]\n'
    code = CODE + "torch.cuda.synchronize()\n"
    saved = ("\ufeff" + header + settings).replace("\n", "\r\n").encode()
    project.write({file: saved, "a.py": code, "b.py": code})
    assert [(f["path"], f["rule"]) for f in project.findings()] == [("a.py", "cuda-call")]
    assert [f["rule"] for f in project.findings("--select", "cuda-api")] == ["cuda-api"]
    project.cli("apply", "--check")
    project.cli("apply", "--check", "--profile", "portable", expect=1)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ("profile = 'all'", "one of: portable, minimal"),
        ("colour = 1", "The settings are: select"),
        ("jobs = 0", "above 0"),
        ("select = [1]", "a list of strings"),
        ("version = 2", "Upgrade"),
        ("select = [", "cannot read"),
    ],
)
def test_bad_settings_name_the_file_and_the_fix(project, settings, fix):
    error = project.write({"rocm-migrate.toml": settings}).cli("scan", expect=2).stderr
    assert "rocm-migrate.toml" in error and fix in error


def test_the_settings_file_is_found_in_any_letter_case(project):
    project.write({"ROCm-migrate.TOML": "exclude = ['a.py']", "a.py": CODE, "b.py": CODE})
    assert {finding["path"] for finding in project.findings()} == {"b.py"}


def test_an_error_shows_control_characters_as_escapes(project):
    assert "error: a\\x1b[2J: no such file" in project.cli("scan", "a\x1b[2J", expect=2).stderr


def test_ignore_comments(project):
    code = """
        import torch
        a.cuda()  # rocm-migrate: ignore
        b.cuda()  # noqa  # rocm-migrate: ignore[cuda-api, cuda-call]
        c.cuda()  # rocm-migrate: ignore[cuda-api]
        (d
           .cuda(  # rocm-migrate: ignore[device]
           ))
        e.cuda(), "rocm-migrate: ignore"
    """
    assert [f["line"] for f in project.write({"a.py": code}).findings()] == [4, 8]


def test_rules_and_explain(project):
    assert "cuda-call" in project.cli("rules").stdout
    assert "rocm_compat.device()" in project.cli("explain", "cuda-call").stdout
    assert "Did you mean cuda-call?" in project.cli("explain", "cuda-cal", expect=2).stderr
    assert "no rule or group" in project.cli("scan", "--select", "nope", expect=2).stderr


def test_a_pool_gives_the_same_patch(project):
    project.write({f"d{n % 7}/f{n}.py": CODE if n % 50 == 0 else "" for n in range(1001)})
    patches = [project.cli("apply", "--dry-run", "--jobs", jobs).stdout for jobs in (1, 2)]
    assert patches[0] == patches[1] and patches[0].count("+x.to(") == 21
