"""Declares a rule on Python syntax."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rocm_migrate.embedding.source import PythonSource
from rocm_migrate.engine.findings import Concern, Finding
from rocm_migrate.engine.rules import Rule, Trigger, Words, name_of

PYTHON_FILES = ("*.py", "*.pyw", "*.ipynb")


def python_rule(
    *kinds: type[ast.AST],
    trigger: Words,
    narrow: str | None = None,
    files: tuple[str, ...] = PYTHON_FILES,
    concern: Concern | None = None,
    only_with: Words = (),
    docstrings: bool = True,
) -> Callable[[Callable[[Any, PythonSource], Iterable[Finding]]], Rule]:
    """Make a rule that is called for each node of these kinds near its trigger.

    A file is parsed only if it contains a `trigger` word, on a line that the regular expression
    `narrow` matches. The rule sees the statements on those lines, and those that use a name
    which one of them imports. With `only_with`, other files are not even searched for the trigger.
    With `docstrings=False`, a file is not parsed if it has the trigger only in docstrings.
    """

    def declare(check: Callable[[Any, PythonSource], Iterable[Finding]]) -> Rule:
        wanted = Trigger.of(trigger, narrow)

        def check_file(source: PythonSource) -> Iterator[Finding]:
            for node in source.nodes(kinds, wanted, docstrings=docstrings):
                yield from check(node, source)

        return Rule(
            name=name_of(check),
            module=check.__module__,
            files=files,
            trigger=Trigger.of(only_with) if only_with else wanted,
            model=PythonSource,
            check=check_file,
            own_concern=concern,
        )

    return declare
