import pytest

from rocm_migrate.api import Edit, apply_edits, outermost


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([((2, 3), "inner"), ((1, 4), "X")], "aXef"),
        ([((1, 3), "narrow"), ((1, 4), "X")], "aXef"),
        ([((1, 3), "X"), ((2, 5), "later")], "aXdef"),
        ([((1, 4), "X"), ((1, 1), "<"), ((4, 4), ">")], "a<X>ef"),
        ([((1, 4), "X"), ((2, 2), "inside")], "aXef"),
        ([((1, 1), "é"), ((1, 1), "2"), ((1, 1), "é")], "aé2bcdef"),
    ],
)
def test_text_and_bytes_are_spliced_alike(changes, expected):
    edits = outermost(Edit.of(*change) for change in changes)
    assert apply_edits("abcdef", edits) == expected
    assert apply_edits(b"abcdef", edits) == expected.encode()


def test_an_overlap_is_never_spliced():
    with pytest.raises(ValueError, match="overlaps"):
        apply_edits("abcdef", [Edit.of((1, 3), ""), Edit.of((2, 4), "")])
