"""Declarations, as the rules ask for them."""

import sys

import pytest

from rocm_migrate.languages.cpp.source import CppSource
from tests.support import run

CODE = b"""
struct Job { float *sums; unsigned count; };
__device__ int total;
EXPORT template <class T> __global__ void __launch_bounds__(64) run(const Job job, T *out) {
  unsigned a = 1, b = 2;
  __shared__ float tile[4][WIDTH];
  for (int b = 0; b < 2; ++b) { use(b /*inner*/); }
#if FAST
  auto i = threadIdx.x;
#endif
  use(b /*outer*/, tile /*tile*/, i /*auto*/, out /*out*/, total /*global*/, job.sums /*member*/);
  uint3 block(blockIdx);
  use(unknown /*unknown*/, block /*direct*/);
}
"""


def declared(mark):
    source = CppSource(None, "a.cu", CODE)
    return source.declaration_of(source.cpp.before(CODE.index(f"/*{mark}*/".encode())))


def test_a_name_means_its_innermost_declaration():
    assert declared("inner").type == "int"
    assert (declared("outer").type, declared("outer").value.text) == ("unsigned", "2")
    assert declared("direct").type == "uint3"
    assert declared("unknown") is None


def test_a_declaration_has_its_parts():
    tile = declared("tile")
    assert (tile.qualifiers, [n.text for n in tile.lengths]) == ({"__shared__"}, ["4", "WIDTH"])
    assert declared("auto").value.text == "threadIdx.x"
    assert (declared("out").is_parameter, declared("out").pointers) == (True, 1)
    assert declared("global").qualifiers == {"__device__"}
    assert (declared("member").is_member, declared("member").type) == (True, "float")


@pytest.mark.parametrize(
    ("expression", "root"),
    [
        ("p", "p"),
        ("(int *)&p[i] + 1", "p"),
        ("reinterpret_cast<int *>(p + n)", "p"),
        ("&job->sums[3]", "sums"),
        ("find(p)", None),
    ],
)
def test_the_root_of_an_address(expression, root):
    source = CppSource(None, "a.cu", f"  {expression}".encode())
    found = source.tree.root_of(source.cpp.token(0, len(source.code)))
    assert (found and source.text(found)) == root


@pytest.mark.parametrize(
    "body", ["unsigned a = 1, b = 2; v[min(n, b)] = a;", "auto i = threadIdx.x; v[min(n, i)] = 0;"]
)
def test_a_rule_sees_every_form_of_declaration(project, body):
    project.write({"a.cu": f"__global__ void k(int *v, int n) {{ {body} }}\n"})
    assert len(project.findings("--select", "mixed-min-max", "--hipify", "builtin")) == 1


def test_the_parser_is_not_loaded_until_a_rule_asks(project):
    project.write({"a.cu": "__global__ void k(int *v) { *v = 1; }\n"})
    command = ("-X", "importtime", "-m", "rocm_migrate", "scan", "--hipify", "builtin")
    imports = run(sys.executable, *command, cwd=project.root).stderr
    assert "cpp.tree" in imports
    assert "tree_sitter_cuda" not in imports
