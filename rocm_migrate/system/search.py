"""Searches of whole files. RE2 reads a file once, however many alternatives it looks for."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any


class Patterns:
    """Regular expressions in RE2's syntax, which has no lookahead and no lookbehind."""

    def __init__(self, patterns: Iterable[bytes]) -> None:
        self._patterns = list(patterns)

    @classmethod
    def of_words(cls, words: Iterable[bytes]) -> "Patterns":
        return cls(map(re.escape, words))

    def found_in(self, data: bytes) -> list[int]:
        """The indexes of the patterns that match somewhere, in no particular order."""
        return (self._set.Match(data) if self._patterns else None) or []

    @cached_property
    def _set(self) -> Any:
        import re2

        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1  # any bytes, not only UTF-8
        options.max_mem = 64 << 20
        compiled = re2.Set.SearchSet(options)
        for pattern in self._patterns:
            compiled.Add(pattern)
        compiled.Compile()
        return compiled
