"""A library imports TensorRT for the program: Polygraphy, or an installed torch2trt.

```diff
serve.py:
+ from rocm_compat import tensorrt_hook  # noqa: F401
! from polygraphy.backend.trt import TrtRunner
```

The added line does nothing on an NVIDIA machine. Anywhere else, `import tensorrt` then gives the
adapter in the whole process, and Polygraphy's own CUDA wrappers work on HIP.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, file_rule
from rocm_migrate.codemods.tensorrt.coverage import all_nodes, full_name
from rocm_migrate.codemods.tensorrt.needs import adapter_packages, with_version
from rocm_migrate.codemods.tensorrt.redirects import has_hook, import_hook, is_feature_test
from rocm_migrate.facts import load_table
from rocm_migrate.languages.python.modules import is_own_module

_HOOK = "tensorrt_hook"
_REQUIREMENT = re.compile(r"tensorrt(?:[<=>].*)?")


@file_rule(PYTHON_FILES, model=PythonSource, trigger=("polygraphy", "torch2trt"))
def tensorrt_library(source: PythonSource) -> Iterator[Finding]:
    if has_hook(_HOOK, source):
        return
    modules = tuple(f"{name}." for name in load_table("packages")["adapter"]["libraries"])
    is_lazy = _imports_tensorrt_lazily(source)
    served: list[ast.AST] = []  # the blocks whose imports already come after the hook
    for item in sorted(source.names.imports, key=lambda item: item.statement.lineno):
        name, statement = full_name(item), item.statement
        library = name.partition(".")[0]
        is_needed = f"{name}.".startswith(modules) and not is_own_module(source, library)
        if not (is_needed or (is_lazy and library == "polygraphy")):
            continue
        if any(above in served for above in source.syntax.ancestors(statement)):
            continue
        served.append(source.parent(statement) or source.tree)
        fix = import_hook(_HOOK, statement, source, is_feature_test(statement, source))
        fix = with_version(fix._replace(needs=[*fix.needs, *adapter_packages(source)]), source)
        message = (
            f"`{library}` imports TensorRT, which runs only on NVIDIA GPUs. "
            "One line gives it rocm_compat's adapter on other machines."
        )
        yield source.mechanical(statement, message, fix)


def _imports_tensorrt_lazily(source: PythonSource) -> bool:
    """As in `mod.lazy_import("tensorrt>=8.5")`, where the name may come from a function."""
    if b"lazy_import(" not in source.code:
        return False
    return any(
        isinstance(node, ast.Constant)
        and _REQUIREMENT.fullmatch(str(node.value))
        and _reaches_lazy_import(source.parent(node))
        for node in all_nodes(source)
    )


def _reaches_lazy_import(above: ast.AST | None) -> bool:
    if isinstance(above, ast.Call):
        return getattr(above.func, "attr", getattr(above.func, "id", "")) == "lazy_import"
    return isinstance(above, ast.Return | ast.Assign)
