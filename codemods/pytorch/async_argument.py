"""The `async=` argument of PyTorch before 0.4."""

import ast

from rocm_migrate.api import MASKED_ASYNC, Edit, PythonSource


def is_async(keyword: ast.keyword) -> bool:
    return keyword.arg == MASKED_ASYNC


def rename_async(keyword: ast.keyword, source: PythonSource) -> Edit:
    start = source.span(keyword)[0]
    return source.edit((start, start + len("async")), "non_blocking")
