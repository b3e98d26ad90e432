"""The models of build and project files, and the answers on which earlier copies disagreed."""

import random

import pytest

from rocm_migrate.api import Makefile, Source, TextFile, UnreadableSource
from rocm_migrate.languages.dockerfile import Dockerfile
from rocm_migrate.languages.packaging.dependencies import read_manifest
from rocm_migrate.languages.shell import commands
from rocm_migrate.languages.toml import read_toml

MAKEFILE = b"ifdef A\nB = 1\nendif\ndefine C\nx\nendef\nall:\n\techo $(B)\n"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b"endif\n", b"", "`endif` is missing"),
        (b"ifdef A\n", b"", "belongs to no conditional"),
        (b"endef\n", b"", "`endef` is missing"),
        (b"\techo", b"  echo", "neither a rule"),
        (b"all:\n", b"all:\nD = 1\n", "neither a rule"),
    ],
)
def test_a_rewrite_that_breaks_a_makefile_is_refused(old, new, complaint):
    broken = MAKEFILE.replace(old, new)
    with pytest.raises(UnreadableSource, match=complaint):
        Makefile.check_rewrite(MAKEFILE, broken)
    Makefile.check_rewrite(broken, b"E = 1\n" + broken)  # the mistake was there before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_toml_value_has_its_own_place(encoding):
    text = """# "b" é
    a = ["b", 'b', # "b"
         { c."d.e" = "b" }]
    [[t]]
    u = "é"
    [[t]]
    u = \"""b\"""
    [t.v]
    w = "b"
    """
    source = Source(None, "a.toml", text.replace("\n", "\r\n").encode(encoding))
    document = read_toml(source)
    first, second = document.get("t").items(dict)
    values = [
        *document.get("a").items(str),
        document.get("a").items(dict)[0].get("c", "d.e"),
        *(first.get("u"), second.get("u"), second.get("v", "w")),
    ]
    found = [(source.line_at(value.span[0]), source.text(value.span)) for value in values]
    assert found == [(2, '"b"'), (2, "'b'"), (3, '"b"'), (5, '"é"'), (7, '"""b"""'), (9, '"b"')]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "pyproject.toml",
            '[build-system]\nrequires = ["torch"]\n[project]\n"dependencies" = [\n"torch"]\n',
            [("torch", "", 5)],
        ),
        (
            "setup.cfg",
            "[options]\ninstall_requires = torch; os_name=='posix'\n  # numpy\n  numpy\n"
            "[options.extras_require]\nGPU = a; b\n",
            [("torch", "", 2), ("numpy", "", 4), ("a", "GPU", 6), ("b", "GPU", 6)],
        ),
    ],
)
def test_dependencies_are_found_where_they_are_declared(name, text, expected):
    file = TextFile(None, name, text.encode())
    listed = read_manifest(file).listed
    assert [(d.name, extra, file.line_at(place[0])) for d, place, extra in listed] == expected


def test_a_place_in_the_text_is_that_place_in_the_file():
    chance = random.Random(0)
    pieces = [b"a", b" ", "é".encode(), b"\xe9", b"\n", b"\r\n", b"x" * 700, b"MARK"]
    for _ in range(50):
        file = TextFile(None, "a", b"".join([*chance.choices(pieces, k=40), b"MARK"]))
        at = file.string.rindex("MARK")
        assert file.place((at, at + 4)) == (len(file.data) - 4, len(file.data))


def test_a_long_word_is_one_word():
    word = "$a'b c'" * 3000
    assert [w.text for w in next(commands(f"run {word} x"))] == ["run", word.replace("'", ""), "x"]


def test_a_dockerfile_variable_has_the_value_of_its_place():
    text = "ARG A=0\nFROM a AS b\nRUN 1\nENV A=${A}1\nRUN 2\nFROM b\nRUN 3\nFROM c\nRUN 4\n"
    steps = [step for stage in Dockerfile(text).stages for step in stage.instructions]
    assert [dict(s.variables)["A"] for s in steps if s.keyword == "RUN"] == ["0", "01", "01", "0"]


def test_python_is_limited_even_where_the_first_conda_package_is_replaced(project):
    project.write({"environment.yml": "dependencies:\n  - pytorch=2.1.0\n  - numpy\n"}).apply()
    assert "  - python>=3." in project.read("environment-rocm.yml")


def test_trtexec_is_found_by_the_shell_s_words(project):
    script = (
        "sh -c 'trtexec --onnx=a'\nT=/opt/trt/trtexec\nls '#' && trtexec --onnx=b\n"
        'echo "see; trtexec --onnx=c"\n'
    )
    found = project.write({"a.sh": script}).findings("--select", "trtexec-script")
    assert [(f["line"], f["category"]) for f in found] == [
        (1, "manual"),
        (2, "manual"),
        (3, "mechanical"),
    ]
