"""Each search that spares the tool a parse must agree with the slow way to the same answer."""

import ast
import fnmatch
import random

import pytest

from rocm_migrate.engine.paths import is_within, matches_globs, within
from rocm_migrate.languages.cpp.source import CppSource
from rocm_migrate.languages.cpp.tokens import Code, includes_in
from rocm_migrate.languages.python.docstrings import docstring_spans
from rocm_migrate.system.search import WordSearch

PYTHON_PIECES = [
    'def f():\n    """a "b" \\""" c"""\n    x = 1\n',
    "class A:\n    r'''a\n    \"\"\"b'''\n",
    'def g() -> int:\n    """a""".strip()\n',
    'def h():\n    f"""{x}"""\n',
    'x = {\n    "k":\n        """a"""\n    ,\n}\n',
    'y = """\ndef f():\n    """\nz = """b"""\n',
    "# def f():\n#    '''\n",
    's = \'"""\'\n',
]


def test_what_counts_as_a_docstring_is_one_for_the_parser():
    chance, found = random.Random(1), 0
    for _ in range(300):
        text = "".join(chance.choices(PYTHON_PIECES, k=5))
        owners = (n for n in ast.walk(ast.parse(text)) if hasattr(n, "decorator_list"))
        real = {owner.body[0].lineno for owner in owners if ast.get_docstring(owner)}
        lines = {text.count("\n", 0, start) + 1 for start, _ in docstring_spans(text.encode())}
        assert lines == real, text
        found += len(lines)
    assert found > 100


def test_code_beside_a_docstring_that_names_cuda_is_still_ported(project):
    example = 'import torch\n\n\ndef f(x):\n    """>>> x.to("cuda")"""\n'
    project.write({"only.py": example, "both.py": example + '    return x.to("cuda")\n'})
    assert [(f["path"], f["line"]) for f in project.scan()["findings"]] == [("both.py", 6)]


@pytest.mark.parametrize("count", [0, 3, 40])
def test_words_are_found_in_any_bytes(count):
    chance = random.Random(count)

    def some(length):
        return bytes(chance.choices(b"ab.(\\ \n\0\xe9\xff", k=length))

    words = list({some(chance.randint(1, 3)) for _ in range(count)})
    search = WordSearch(words)
    for data in (some(30) for _ in range(200)):
        assert search.found_in(data) == [word for word in words if word in data]


def test_includes_are_found_without_reading_the_rest_of_a_file():
    pieces = [
        b"#include <a.h>\n",
        b'  #  include "b.h"\r\n',
        b"# /* c */ include <c.h>\n",
        b"#\\\n include <d.h>\n",
        b"/* we include\n#include <no.h> */\n",
        b"int include;\n",
    ]
    chance = random.Random(2)
    for data in (b"".join(chance.choices(pieces, k=4)) for _ in range(200)):
        assert includes_in(data) == Code(data).includes
    assert [line.header.text for line in includes_in(b"".join(pieces))] == [
        f"{name}.h" for name in "abcd"
    ]


def test_a_variable_of_a_lambda_inside_a_call_has_its_type():
    code = b"void f() { g(1 + h([](uint3 p) { unsigned a, b; return b; })); int c; use(c); }"
    source = CppSource(None, "a.cu", code)
    last = {token.text: token for token in source.cpp.find(["p", "b", "c"])}
    assert source.has_type(last["p"], "uint3")
    assert source.has_type(last["b"], "unsigned")
    assert not source.has_type(last["c"], "unsigned")


def test_the_files_below_a_folder_and_those_that_match_a_glob():
    files = sorted(["a.cu", "a/B.CU", "a/b/Makefile", "a-b/c.cu.in", "a0/d", "ab/e.cu", "a/.cu"])
    for folder in ("", "a", "a/b", "a-b", "z"):
        assert list(within(files, folder)) == [file for file in files if is_within(file, folder)]
    for glob in ("*.cu", "*.cu.in", "makefile", "*file", "?.cu", "*"):
        names = {file: file.rpartition("/")[2].lower() for file in files}
        expected = [file for file in files if fnmatch.fnmatchcase(names[file], glob)]
        assert [file for file in files if matches_globs(file, [glob])] == expected
