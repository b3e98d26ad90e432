"""Searches of whole files. RE2 reads a file once, however many alternatives it looks for."""

import re
from collections.abc import Iterable
from typing import Any

from rocm_migrate.system.caching import cached_property

_FEW_WORDS = 4  # up to here, a search for each word is quicker than one for all


class Patterns:
    """Regular expressions in RE2's syntax, which has no lookahead and no lookbehind."""

    def __init__(self, patterns: Iterable[bytes]) -> None:
        self._patterns = list(patterns)

    def found_in(self, data: bytes) -> list[int]:
        """The indexes of the patterns that match somewhere, in no particular order."""
        return self._set.Match(data) or []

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


class WordSearch:
    """Which of some words a file contains, also as a part of a longer word."""

    def __init__(self, words: Iterable[bytes]) -> None:
        self._words = list(words)
        self._patterns = Patterns(map(re.escape, self._words))

    def found_in(self, data: bytes) -> list[bytes]:
        if len(self._words) <= _FEW_WORDS:
            return [word for word in self._words if word in data]
        return [self._words[index] for index in sorted(self._patterns.found_in(data))]
