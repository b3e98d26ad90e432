"""The benchmark's peer: the usual way to write one codemod, run on every file below here."""

import difflib
import sys
from pathlib import Path

import libcst


class CudaCall(libcst.CSTTransformer):
    def leave_Call(self, original_node: libcst.Call, updated_node: libcst.Call) -> libcst.Call:
        method = updated_node.func
        if not isinstance(method, libcst.Attribute) or method.attr.value != "cuda":
            return updated_node
        device = libcst.Arg(libcst.parse_expression("rocm_compat.device()"))
        to = method.with_changes(attr=libcst.Name("to"))
        return updated_node.with_changes(func=to, args=[device])


for file in sorted(Path().rglob("*.py")):
    before = file.read_text(errors="replace")
    try:
        after = libcst.parse_module(before).visit(CudaCall()).code
    except (libcst.ParserSyntaxError, RecursionError):
        continue
    if after != before:
        lines = before.splitlines(keepends=True), after.splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(*lines, str(file), str(file)))
