"""What `--dry-run` shows on a terminal."""

import re

import pytest

from tests.terminal import ROCM_MIGRATE, on_terminal

ESCAPE = "\x1b"
TRAIN = "import torch\nx = torch.ones(1).cuda()\n"
KERNEL = "__global__ void k() {}\n" + "// far from any change\n" * 9 + "cudaStream_t stream;\n"


def dry_run(project, *flags, **variables):
    command = (*ROCM_MIGRATE, "apply", "--dry-run", "--hipify", "builtin", *flags)
    return on_terminal(*command, cwd=project.root, **variables)


def test_own_edits_come_first_and_each_helper_file_is_one_line(project):
    project.write({"train.py": TRAIN, "a.cu": KERNEL, "requirements.txt": "torch\n"})
    patch = project.cli("apply", "--dry-run", "--hipify", "builtin").stdout
    shown = dry_run(project, NO_COLOR="1")

    assert ESCAPE not in shown
    assert shown.startswith(re.search(r"(?s)diff --git a/train.py.*?\n(?=diff )", patch)[0])
    assert "copy from a.cu\ncopy to a.hip\n" in shown
    assert "-cudaStream_t stream;\n+hipStream_t stream;\n" in shown
    assert "+--extra-index-url" in shown
    helper = re.findall(r"(?m)^\+\+\+ b/(rocm_compat/.*)", patch)
    assert helper and re.findall(r"(?m)^  new +\d+ lines  (rocm_compat/.*)", shown) == helper
    assert "def device" in patch and "def device" not in shown

    everything = dry_run(project, "--full", NO_COLOR="1").partition("Would change")[0]
    assert everything.startswith("diff --git a/train.py")
    assert sorted(everything.splitlines()) == sorted(patch.splitlines())


def test_a_source_in_utf16_is_compared_with_its_translation_as_text(project):
    shown = dry_run(project.write({"a.cu": KERNEL.encode("utf-16")}), NO_COLOR="1")
    assert "\n-cudaStream_t stream;\n+hipStream_t stream;\n" in shown


def test_the_pager_gets_colours_and_no_control_character_of_the_project(project, tmp_path):
    hostile = f"import torch\r\n# {ESCAPE}]0;title\a \u202e\r\nx = torch.ones(1).cuda()\r\n"
    project.write({f"a{ESCAPE}[2J.py": hostile.encode()})
    paged = tmp_path / "paged"
    shown = dry_run(project, PAGER=f'(echo "$LESS"; cat) > {paged}')

    options, text = paged.read_bytes().decode().split("\n", 1)
    assert options == "FRX"
    assert f"{ESCAPE}[31m-x = torch.ones(1).cuda(){ESCAPE}[0m\n" in text
    assert r"# \x1b]0;title\x07 \u202e" in text
    assert re.sub(rf"{ESCAPE}\[\d+m|\n", "", text).isprintable()
    assert "Would change" in shown and "torch.ones" not in shown


@pytest.mark.parametrize(
    ("variables", "is_shown"),
    [
        ({"PAGER": "no-such-pager"}, True),
        ({"PAGER": None, "PATH": ""}, True),
        ({"PAGER": "true"}, False),
        ({"PAGER": "kill -INT $PPID; cat"}, True),
    ],
    ids=["missing", "no less", "quits at once", "Ctrl-C in the pager"],
)
def test_the_run_ends_well_whatever_the_pager_does(project, variables, is_shown):
    project.write({"train.py": TRAIN + f"# {'more than a pipe takes ' * 5000}\n"})
    shown = dry_run(project, **variables)
    assert ("+import rocm_compat" in shown) is is_shown
    assert ("cannot be started" in shown) is (variables["PAGER"] == "no-such-pager")
    assert "Nothing was written" in shown


def test_a_redirected_patch_is_whole_and_starts_no_pager(project, tmp_path):
    project.write({"train.py": TRAIN})
    saved = tmp_path / "saved.patch"
    command = f"{' '.join(ROCM_MIGRATE)} apply --dry-run > {saved}"
    on_terminal("sh", "-c", command, cwd=project.root, PAGER="true")
    assert saved.read_bytes() == project.cli("apply", "--dry-run", "--full").stdout_bytes
    assert b"+def device" in saved.read_bytes()
