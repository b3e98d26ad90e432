"""Python code runs trtexec, which comes with TensorRT.

```diff
build.py:
  import subprocess
- subprocess.run(["trtexec", "--onnx=m.onnx"])
+ subprocess.run(rocm_compat.trtexec_command(["trtexec", "--onnx=m.onnx"]))
```

On an NVIDIA machine the command stays as it is. Anywhere else it runs rocm_compat's trtexec.
There is no fix for a flag that it lacks, or where the code gives only the program's path.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.tensorrt.redirects import requirements_for
from rocm_migrate.codemods.tensorrt.trtexec import BY_HAND, MESSAGE, unsupported_flag

_PROGRAM = re.compile(r"\s*(?:\S*[/\\])?trtexec(?:\.exe)?(?P<rest>\s+--.*|\s*)", re.DOTALL)
_RUNNERS = ("subprocess.", "os.system", "os.popen", "shlex.split")
_WRAPPER = "trtexec_command"


@python_rule(ast.Constant, trigger="trtexec")
def trtexec_call(literal: ast.Constant, source: PythonSource) -> Iterator[Finding]:
    found = _PROGRAM.fullmatch(literal.value) if isinstance(literal.value, str) else None
    if not found:
        return
    above = source.parent(literal)
    is_list = isinstance(above, ast.List | ast.Tuple) and above.elts[0] is literal
    is_formatted = isinstance(above, ast.JoinedStr) and above.values[0] is literal
    command = above if isinstance(above, ast.expr) and (is_list or is_formatted) else literal
    calls = [node for node in source.syntax.ancestors(command) if isinstance(node, ast.Call)]
    if any(getattr(call.func, "attr", "") == _WRAPPER for call in calls):
        return
    statement = source.syntax.statement_of(command)
    is_run = any((source.called(call) or "").startswith(_RUNNERS) for call in calls)
    if isinstance(statement, ast.Expr) and not is_run and not is_list:
        return  # a docstring, or a message
    has_arguments = "--" in source.text(command) or (found["rest"] and is_formatted)
    if not (has_arguments or (is_list and is_run) or (is_list and _is_extended(command, source))):
        if "/" in found[0] or is_run or source.called(above) == "shutil.which":
            yield source.manual(command, BY_HAND)
        return
    if problem := unsupported_flag(source.text(command)):
        yield source.manual(command, problem)
        return
    start, end = source.span(command)
    brackets = isinstance(command, ast.Tuple) and not source.code.startswith(b"(", start)
    edits = [
        source.insert(start, f"{source.runtime.name}.{_WRAPPER}(" + "(" * brackets),
        source.insert(end, ")" + ")" * brackets),
    ]
    fix = source.runtime.fix(command, edits, modules=())
    needs = [*fix.needs, *requirements_for("tensorrt", source)]
    yield source.mechanical(command, MESSAGE, fix._replace(needs=needs))


def _is_extended(command: ast.expr, source: PythonSource) -> bool:
    """`["trtexec"]` starts a command, where `["trtexec", "nvcc"]` only lists programs."""
    is_alone = isinstance(command, ast.List) and len(command.elts) == 1
    return is_alone and isinstance(source.parent(command), ast.Assign | ast.BinOp)
