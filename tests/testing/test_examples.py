"""The example runner fails an example that is wrong in any way."""

import pytest

from rocm_migrate.testing import Example, examples_of

RIGHT = """\
a.py:
  import torch
+ import rocm_compat
- x.cuda()
+ x.to(...)
  x.cpu()
"""


def test_a_right_example_passes(project):
    Example("cuda-call", RIGHT).check(project)
    assert "x.to(rocm_compat.device())" in project.read("a.py")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (RIGHT, "", "has no example"),
        ("x.cuda()", "x.float()", "finds nothing"),
        ("x.to(...)", "x.to(device)", "lacks this line"),
        (
            "  import torch\n+ import rocm_compat",
            "+ import rocm_compat\n  import torch",
            "position",
        ),
        ("  x.cpu()", "! x.cpu()", "is not reported"),
        ("  x.cpu()", "- x.cpu()", "still has this line"),
        ("  x.cpu()", "  y.cuda()", "is reported"),
        ("- x.cuda()\n+ x.to(...)", "! x.cuda()", "lacks this line"),
        ("  x.cpu()", "b.py:\n+ never written", "b.py: the result lacks"),
        ("a.py:", "$ rocm-migrate apply --profile minimal\na.py:", "lacks this line"),
        ("a.py:\n", "", "cannot read this line"),
        ("  x.cpu()", "x.cpu()", "cannot read this line"),
    ],
)
def test_a_wrong_example_fails(project, old, new, complaint):
    with pytest.raises(AssertionError, match=complaint):
        Example("cuda-call", RIGHT.replace(old, new)).check(project)


def test_a_package_with_no_installed_rules_is_an_error():
    with pytest.raises(LookupError, match="pip install -e"):
        examples_of("rocm_mig")
