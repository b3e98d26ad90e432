"""Each rule has an example in its docstring, and does what the example shows."""

import re

import pytest

from rocm_migrate.engine.registry import all_rules
from rocm_migrate.testing import examples_of


@pytest.mark.parametrize("example", examples_of("rocm_migrate"), ids=str)
def test_example(example, project):
    example.check(project)


def test_no_docstring_shows_code_that_is_not_run():
    def has_other_code(doc):
        return re.search(r"(?m)^(    |```)", re.sub(r"(?ms)^```diff$.*?^```$", "", doc))

    assert [rule.name for rule in all_rules() if has_other_code(rule.doc)] == []
