"""TensorRT, PyCUDA or cuda-python is imported, or looked for, by its name in a string.

```diff
serve.py:
  import importlib
- trt = importlib.import_module("tensorrt")
+ trt = importlib.import_module(rocm_compat.__name__ + ".tensorrt")
```

`find_spec("tensorrt")` becomes `rocm_compat.find_spec("tensorrt")`, which also finds it where an
AMD GPU has a back end. `__import__` has no fix.
"""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Finding, PythonSource, python_rule
from rocm_migrate.codemods.pytorch.blocking import fails_on_amd
from rocm_migrate.codemods.tensorrt.coverage import is_nvidias, look_up
from rocm_migrate.codemods.tensorrt.needs import with_version
from rocm_migrate.codemods.tensorrt.redirects import modules_for, requirements_for

_LOADERS = ("importlib.import_module", "pytest.importorskip")
_FINDER = "importlib.util.find_spec"
_OTHERS = ("__import__", "pkgutil.find_loader")


@python_rule(ast.Call, trigger=("tensorrt", "cuda"), narrow=r"""["'](tensorrt|pycuda|cuda\.)""")
def tensorrt_dynamic_import(call: ast.Call, source: PythonSource) -> Iterator[Finding]:
    function, literal = source.called(call), call.args[0] if call.args else None
    if function not in (*_LOADERS, _FINDER, *_OTHERS) or not isinstance(literal, ast.Constant):
        return
    name = str(literal.value)
    if not is_nvidias(name, source):
        return
    package = name.partition(".")[0]
    message = f"`{name}` is imported or looked up by its name, and an AMD machine does not have it."
    if function in _OTHERS or look_up(name)[1] or (function == _FINDER and call.args[1:]):
        remedy = f"Use `from rocm_compat.optional import {package}` inside `try` instead."
        blocking = not source.is_import_guarded(call)
        yield fails_on_amd(call, source, f"{message} {remedy}", blocking=blocking)
        return
    if function == _FINDER:
        edit = source.edit(call.func, f"{source.runtime.name}.find_spec")
        fix = source.runtime.fix(call, [edit], modules_for(package, True, source))
        yield source.mechanical(call, message, fix)
        return
    is_optional = function == "pytest.importorskip" or source.is_import_guarded(call)
    text = source.text(literal).replace(name, ".optional" * is_optional + f".{name}", 1)
    edit = source.edit(literal, f"{source.runtime.name}.__name__ + {text}")
    fix = source.runtime.fix(call, [edit], modules_for(package, is_optional, source))
    needs = [*fix.needs, *requirements_for(package, source)]
    yield source.mechanical(call, message, with_version(fix._replace(needs=needs), source))
