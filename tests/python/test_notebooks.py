import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

CELLS = [
    "%matplotlib inline\n!pip list | grep 'it\\'s' \\\n  --color\nimport torch",
    'files = !ls\nname = "é😀\\t"; x = torch.ones(2).cuda()\nn = (7\n     % 4)\ntorch.ones?',
    "%%bash\necho x.cuda()",
    '%%time\nfor _ in range(1):\n    %time y = x.cuda()\n    y = x.to("cuda:0")',
    "this cell is not python",
]


def notebook(cells=CELLS):
    output = new_output("stream", text="x.cuda()\n")
    code = [new_code_cell(cell, outputs=[output]) for cell in cells]
    return nbformat.writes(new_notebook(cells=[new_markdown_cell("x.cuda()"), *code])) + "\n"


def joined(text):
    document = json.loads(text)
    for cell in document["cells"]:
        cell["source"] = "".join(cell["source"])
    return json.dumps(document)


SAVED_AS = {
    "jupyter": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text.rstrip(),
    "escaped": lambda text: json.dumps(json.loads(text), indent=2),
    "one line": joined,
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_only_the_code_changes(project, form):
    before = notebook()
    project.write({"a.ipynb": SAVED_AS[form](before).encode()})
    found = project.findings("--select", "device")
    assert [finding["cell"] for finding in found] == [3, 5]
    line = project.read("a.ipynb").splitlines()[found[0]["line"] - 1].lstrip("\ufeff")
    assert line[found[0]["column"] - 1 :].startswith("torch.ones(2).cuda()")

    project.apply()

    expected = nbformat.reads(before, 4)
    expected.cells[1].source += "\nimport rocm_compat"
    expected.cells[2].source = CELLS[1].replace(".cuda()", ".to(rocm_compat.device())")
    expected.cells[4].source = CELLS[3].replace('"cuda:0"', "rocm_compat.device(0)")
    assert project.read("a.ipynb") == SAVED_AS[form](nbformat.writes(expected) + "\n")


def test_a_ported_notebook_runs_from_its_own_folder(project):
    cells = ["import torch\n", "", "print(torch.ones(2).cuda().sum().item())"]
    project.write({"notes/a.ipynb": notebook(cells)}).apply()
    ported = nbformat.reads(project.read("notes/a.ipynb"), 4)
    nbformat.validate(ported)
    code = "\n".join(cell.source for cell in ported.cells[1:])
    assert project.python("-c", code, cwd="notes").stdout == "2.0\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (notebook()[:300], "cut short"),
        ("[]", "format 4"),
        ('{"cells": [{"cell_type": "code", "source": 1}]}', "not text"),
        (notebook(["x.cuda("]), "cell 2 is not valid Python"),
    ],
    ids=["cut", "list", "number", "syntax"],
)
def test_a_broken_notebook_is_named(project, text, reason):
    [skipped] = project.write({"a.ipynb": text}).scan()["skipped"]
    assert skipped["path"] == "a.ipynb" and reason in skipped["reason"]
