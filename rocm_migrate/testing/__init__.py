"""The kit for testing rules with pytest. `docs/writing-rules.md` is the guide."""

from rocm_migrate.testing.examples import Example, examples_of
from rocm_migrate.testing.programs import run, run_python
from rocm_migrate.testing.sandbox import Sandbox, read_tree

__all__ = ["Example", "Sandbox", "examples_of", "read_tree", "run", "run_python"]
