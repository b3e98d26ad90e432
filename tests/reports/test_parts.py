"""A repository with several programs or packages gets a verdict for each."""

import pytest

KERNEL = "#include <cuda_runtime.h>\nint main() { return cudaFree(0); }\n"
BLOCKED = "#include <cudnn.h>\n"
MAKEFILE = "main: main.cu\n\tnvcc main.cu -o main\n"
TWO_PROGRAMS = {
    "bad/Makefile": MAKEFILE,
    "bad/main.cu": BLOCKED,
    "good/Makefile": MAKEFILE,
    "good/main.cu": KERNEL,
}


def verdicts(project, *arguments):
    parts = project.scan("--hipify", "builtin", *arguments)["parts"]
    return {part["path"]: part["verdict"] for part in parts}


def test_each_report_says_which_part_is_blocked_and_by_what(project):
    project.write({**TWO_PROGRAMS, "docs/Makefile": "html:\n"})
    assert project.scan()["parts"] == [
        {
            "path": "bad",
            "verdict": "blocked",
            "fully_analysed": True,
            "blocked_by": [
                {"rule": "no-twin-header", "count": 1, "path": "bad/main.cu", "line": 1}
            ],
        },
        {"path": "good", "verdict": "ready-after-apply", "fully_analysed": True, "blocked_by": []},
    ]
    for form in ("text", "markdown", "html"):
        text = project.cli("scan", "--format", form).stdout
        assert "Programs and packages (1 blocked, 1 ready after apply)" in text
        assert "bad/main.cu:1" in text.partition("Programs and packages")[2][:700]
    project.apply()
    assert verdicts(project) == {"bad": "blocked", "good": "ready"}


def test_one_program_has_no_parts(project):
    files = {"CMakeLists.txt": "project(a CUDA)\n", "src/CMakeLists.txt": "", "src/a.cu": KERNEL}
    assert verdicts(project.write({**files, "b.cu": KERNEL})) == {}


@pytest.mark.parametrize(
    "files",
    [
        {"good/main.cu": '#include "net.h"\n', "common/net.h": BLOCKED},
        {"good/main.cu": '#include "../bad/main.h"\n', "bad/main.h": ""},
        {"good/Makefile": "main:\n\tnvcc main.cu ../bad/main.cu\n"},
        {"good/Makefile": "main:\n\tnvcc main.cu $(TOP)/bad/main.cu\n"},
        {"good/Makefile": "SOURCES = $(wildcard ../common/*.cu)\n", "common/a.cu": BLOCKED},
        {"good/Makefile": "LIBS = -L../bad -lbad\n", "bad/Makefile": "libbad.a: main.o\n"},
        {"good/run.py": "import pack\n", "bad/setup.py": "", "bad/pack/__init__.py": ""},
        {"good/run.py": "from tools import x\n", "tools.py": "import tensorrt_llm\n"},
    ],
)
def test_a_blocker_in_what_a_part_uses_blocks_it(project, files):
    assert verdicts(project.write({**TWO_PROGRAMS, **files}))["good"] == "blocked"


@pytest.mark.parametrize(
    "files",
    [
        {"common/net.h": BLOCKED},
        {"good/Makefile": f"# unlike ../bad/main.cu\n{MAKEFILE}"},
        {"good/run.py": "import tools\n", "bad/tools.py": "import tensorrt_llm\n"},
        {
            "good/run.py": "import pack\n",
            "setup.py": "",
            "pack/__init__.py": "",
            "other_example.py": "import tensorrt_llm\n",
        },
        {"Makefile": "all:\n\tmake -C good\n\tmake -C bad\n"},
        {
            "good/Makefile": f"CFLAGS = -I../other\n{MAKEFILE}",
            "good/main.cu": f'#include "net.h"\n{KERNEL}',
            "bad/net.h": BLOCKED,
            "other/net.h": "",
        },
    ],
)
def test_a_blocker_in_what_it_does_not_use_leaves_it_ready(project, files):
    assert verdicts(project.write({**TWO_PROGRAMS, **files}))["good"] == "ready-after-apply"


def test_a_build_is_blocked_by_the_parts_that_it_builds(project):
    project.write({**TWO_PROGRAMS, "Makefile": "all:\n\tmake -C bad\n"})
    assert verdicts(project)["."] == "blocked"


def test_a_part_with_an_unread_file_is_not_called_ready(project):
    project.write({**TWO_PROGRAMS, "good/broken.py": "x.cuda(((\n"})
    assert [part["fully_analysed"] for part in project.scan()["parts"]] == [True, False]
    assert "(1 blocked, 1 not fully analysed)" in project.cli("scan").stdout


def test_only_the_scanned_parts_are_listed(project):
    project.write({**TWO_PROGRAMS, "third/Makefile": MAKEFILE, "third/main.cu": KERNEL}).commit()
    assert list(verdicts(project, "good", "third")) == ["good", "third"]
