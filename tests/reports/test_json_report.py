import json

import pytest

from tests.support import FIXTURES


def assert_holds(today, stored):
    """Today's report has every field of the stored one, with the same value."""
    assert type(today) is type(stored)
    if isinstance(stored, dict):
        for name in stored.keys() - {"tool_version", "reason"}:
            assert_holds(today[name], stored[name])
        assert stored.keys() <= today.keys()
    elif isinstance(stored, list):
        for pair in zip(today, stored, strict=True):
            assert_holds(*pair)
    else:
        assert today == stored


@pytest.mark.parametrize(
    ("stored", "paths"), [("version-1.json", []), ("version-1-ranking.json", [".", "../missing"])]
)
def test_every_field_of_version_1_is_still_there(mixed, stored, paths):
    result = mixed.cli("scan", "--format", "json", *paths, expect=2 if paths else 0)
    assert_holds(json.loads(result.stdout), json.loads((FIXTURES / "reports" / stored).read_text()))
