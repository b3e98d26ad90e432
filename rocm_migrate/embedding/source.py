"""Python files and notebooks as rules get them: the language model, and the way to the helper."""

from rocm_migrate.embedding.access import RuntimeAccess
from rocm_migrate.engine.source import Source
from rocm_migrate.languages.python.notebook import NotebookCode
from rocm_migrate.languages.python.source import PythonCode
from rocm_migrate.system.caching import cached_property


class PythonSource(PythonCode):
    """A Python file. `runtime` makes the fixes that use `rocm_compat`."""

    @classmethod
    def model_for(cls, path: str) -> type[Source]:
        return NotebookSource if path.lower().endswith(".ipynb") else cls

    @cached_property
    def runtime(self) -> RuntimeAccess:
        return RuntimeAccess(self)


class NotebookSource(NotebookCode, PythonSource):
    """The code cells of a notebook."""
