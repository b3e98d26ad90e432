"""Which rules apply to a file: first by its name, then by the words that it contains."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from rocm_migrate.engine.paths import glob_test, matches_globs
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.rules import Rule
from rocm_migrate.engine.source import Source
from rocm_migrate.system.search import WordSearch

_BY_SUFFIX = re.compile(r"\*\.[\w+]+")


class RuleSet:
    """Rules whose triggers are looked for together."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._untriggered = [index for index, rule in enumerate(rules) if not rule.trigger.words]
        self._users: dict[bytes, list[int]] = defaultdict(list)
        for index, rule in enumerate(rules):
            for word in rule.trigger.words:
                self._users[word].append(index)
        self._search = WordSearch(self._users)

    def triggered_in(self, source: Source) -> list[Rule]:
        """Like `triggered_by`, but the answer is kept with the file."""
        return source.fact(_triggered, self)

    def triggered_by(self, code: bytes) -> list[Rule]:
        present: dict[int, list[bytes]] = {index: [] for index in self._untriggered}
        for word in self._search.found_in(code):
            for index in self._users[word]:
                present.setdefault(index, []).append(word)
        return [
            rule
            for index in sorted(present)
            if not (rule := self._rules[index]).trigger.narrow
            or not rule.trigger.words
            or next(rule.trigger.hits(code, present[index]), None) is not None
        ]


def _triggered(source: Source, rules: RuleSet) -> list[Rule]:
    return rules.triggered_by(source.code)


def rule_set(_: Project, rules: tuple[Rule, ...]) -> RuleSet:
    """Get it with `project.fact(rule_set, rules)`, so that equal sets share their searches."""
    return RuleSet(rules)


Route = dict[type[Source], RuleSet]


class Router:
    def __init__(self, project: Project, rules: Sequence[Rule]) -> None:
        self._project = project
        self._rules = rules
        self._globs = list(dict.fromkeys(rule.files for rule in rules))
        every = dict.fromkeys(glob for globs in self._globs for glob in globs)
        special = [glob for glob in every if not _BY_SUFFIX.fullmatch(glob)]
        self._has_special_name = glob_test(tuple(glob for glob in special if "/" not in glob))
        self._has_special_path = glob_test(tuple(glob for glob in special if "/" in glob))
        self._routes: dict[object, Route] = {}

    def route(self, path: str) -> Route:
        """Most files share their route with all others of their suffix."""
        name = path.rpartition("/")[2]
        key: object = name.rpartition(".")[1:] if "." in name else None
        if self._has_special_path(path):
            key = self._matched(path)
        elif self._has_special_name(name):
            key = name
        if key not in self._routes:
            globs = self._matched(path)
            by_model = defaultdict(list)
            for rule in self._rules:
                if rule.files in globs:
                    by_model[rule.model.model_for(path)].append(rule)
            self._routes[key] = {
                model: self._project.fact(rule_set, tuple(rules))
                for model, rules in by_model.items()
            }
        return self._routes[key]

    def _matched(self, path: str) -> frozenset[tuple[str, ...]]:
        return frozenset(globs for globs in self._globs if matches_globs(path, globs))
