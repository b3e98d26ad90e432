"""Each kind of file gives the same findings and rocm_files, however it was saved."""

import codecs

import pytest

from tests.support import FIXTURES, Sandbox, read_tree

FILES = {path: data for path, (data, _) in read_tree(FIXTURES / "project_files").items()}
FILES["old/setup.py"] = "setup(name='é', install_requires=['torch==2.1.0+cu118'])\n".encode()
# Other files name these two.
NAMED = ("requirements/base.txt", "requirements.txt")
FORMS = {
    "CRLF": lambda path, data: (path, data.replace(b"\n", b"\r\n")),
    "BOM": lambda path, data: (path, codecs.BOM_UTF8 + data),
    "no final newline": lambda path, data: (path, data.rstrip(b"\n")),
    "PowerShell": lambda path, data: (
        path,
        data
        if path.endswith((".py", ".ipynb"))
        else data.decode().replace("\n", "\r\n").encode("utf-16"),
    ),
    "upper case": lambda path, data: (path if path in NAMED else path.upper(), data),
    "lower case": lambda path, data: (path.lower(), data.replace(b"FROM ", b"from ")),
}


def outcome(project, files):
    project.write(files)
    report = project.scan("--select", "project")
    assert report["skipped"] == []
    findings = sorted(str(list(finding.values())).lower() for finding in report["findings"])
    project.apply("--select", "project")
    tree = read_tree(project.root)
    assert {path: tree[path][0] for path in files} == files
    rocm_files = {
        path.lower(): [line for line in data.lower().splitlines() if b"generated v" not in line]
        for path, (data, _) in tree.items()
        if path not in files
    }
    return findings, rocm_files


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    findings, rocm_files = outcome(Sandbox(tmp_path_factory.mktemp("plain") / "project"), FILES)
    assert len(rocm_files) == 8
    assert all(any(f"'{path.lower()}'" in finding for finding in findings) for path in FILES)
    return findings, rocm_files


@pytest.mark.parametrize("form", FORMS)
def test_same_result(project, plain, form):
    assert outcome(project, dict(FORMS[form](*file) for file in FILES.items())) == plain
