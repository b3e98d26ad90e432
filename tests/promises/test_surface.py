"""A program written against the first release keeps working. Additions are allowed."""

import json

import pytest

from tests.promises import surface
from tests.support import FIXTURES

RELEASE = json.loads((FIXTURES / "release/surface.json").read_text())


def signature_breaks(today, released):
    """Why a call that the released parameters accepted may fail, or mean something else."""

    def positional(parameters):
        return [p.partition("=")[0] for p in parameters if p.startswith("positional")]

    accepted = {*today, *(p.replace("positional_or_keyword", "keyword_only") for p in today)}
    accepted |= {parameter.partition("=")[0] for parameter in accepted}
    yield from (f"lost or changed `{p}`" for p in released if p not in accepted)
    if positional(today)[: len(positional(released))] != positional(released):
        yield "changed the order of its parameters"
    names = {parameter.split()[1] for parameter in released}
    for parameter in today:
        is_required = "=" not in parameter and not parameter.startswith("var_")
        if is_required and parameter.split()[1] not in names:
            yield f"now requires `{parameter}`"


def breaks(today, released, where=""):
    if isinstance(released, list):
        yield from (f"{where} {reason}" for reason in signature_breaks(today, released))
    elif isinstance(released, dict):
        for name, value in released.items():
            if name in today:
                yield from breaks(today[name], value, f"{where}/{name}")
            else:
                yield f"{where}/{name} is gone"
    elif today != released:
        yield f"{where} was {released!r}, and is {today!r}"


@pytest.mark.parametrize("part", RELEASE)
def test_nothing_of_the_release_is_gone_or_changed(part):
    assert list(breaks(surface.PARTS[part](), RELEASE[part])) == []


def test_no_command_requires_a_new_flag():
    for command, flags in RELEASE["commands"].items():
        today = surface.describe_commands()[command]
        assert not [flag for flag in today.keys() - flags.keys() if today[flag]["required"]]


@pytest.mark.parametrize(
    ("function", "compatible"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a=0, b=1, c=2, d=3, **more: 0, True),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, d=3, b=1, *, c=2: 0, False),
        (lambda a, b=5, *, c=2: 0, False),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
        (lambda renamed, b=1, *, c=2: 0, False),
    ],
)
def test_the_comparison_tells_an_addition_from_a_break(function, compatible):
    released = surface.describe(lambda a, b=1, *, c=2: 0)
    assert (not list(breaks(surface.describe(function), released))) == compatible
