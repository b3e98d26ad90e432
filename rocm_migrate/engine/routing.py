"""Which rules a file is for: first by its name, then by the words that it holds."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from rocm_migrate.engine.paths import matches_globs
from rocm_migrate.engine.rules import Rule
from rocm_migrate.engine.source import Source
from rocm_migrate.system.text import words_in

_BY_SUFFIX = re.compile(r"\*\.[\w+]+")
_SEARCHES_WORTH_A_VOCABULARY = 40


class RuleSet:
    """The rules that share one source model of a file."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._untriggered = [rule for rule in rules if not rule.trigger.words]
        words = sorted({word for rule in rules for word in rule.trigger.words}, key=len)
        # A word cannot be in a file that lacks a shorter word that is part of it.
        self._words_by_part: dict[bytes, list[bytes]] = defaultdict(list)
        for word in words:
            self._words_by_part[next(part for part in words if part in word)].append(word)
        self._longest_run = {
            word: max(sorted(words_in(word)), key=len, default=b"") for word in words
        }

    def triggered_by(self, code: bytes) -> list[Rule]:
        is_many = len(self._words_by_part) > _SEARCHES_WORTH_A_VOCABULARY
        vocabulary = _vocabulary(code) if is_many else code

        def holds(word: bytes) -> bool:
            run = self._longest_run[word] if is_many else word
            return run in vocabulary and (run == word or word in code)

        families = (words for part, words in self._words_by_part.items() if holds(part))
        present = {word for words in families for word in words if holds(word)}
        if not present:
            return self._untriggered
        return [rule for rule in self._rules if _fires(rule, code, present)]


@lru_cache(maxsize=16)  # a rule may ask which others a file triggers
def _vocabulary(code: bytes) -> bytes:
    return b" ".join(words_in(code))


def _fires(rule: Rule, code: bytes, present: set[bytes]) -> bool:
    trigger = rule.trigger
    if present.isdisjoint(trigger.words):
        return not trigger.words
    words = (word for word in trigger.words if word in present)
    return not trigger.narrow or next(trigger.hits(code, words), None) is not None


Route = dict[type[Source], RuleSet]


class Router:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._globs = list(dict.fromkeys(rule.files for rule in rules))
        every = dict.fromkeys(glob for globs in self._globs for glob in globs)
        self._special = tuple(glob for glob in every if not _BY_SUFFIX.fullmatch(glob))
        self._routes: dict[object, Route] = {}

    def route(self, path: str) -> Route:
        """Most files share their route with all others of their suffix."""
        _, dot, suffix = path.rpartition("/")[2].rpartition(".")
        matched = self._matched(path) if matches_globs(path, self._special) else None
        key = suffix if dot else None, matched
        if key not in self._routes:
            globs = self._matched(path)
            by_model = defaultdict(list)
            for rule in self._rules:
                if rule.files in globs:
                    by_model[rule.model.model_for(path)].append(rule)
            self._routes[key] = {model: RuleSet(rules) for model, rules in by_model.items()}
        return self._routes[key]

    def _matched(self, path: str) -> frozenset[tuple[str, ...]]:
        return frozenset(globs for globs in self._globs if matches_globs(path, globs))
