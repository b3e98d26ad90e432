"""Which recipes a plain `make` may run. Where a name is computed, it is taken to match."""

import posixpath
import re
from collections import defaultdict

from rocm_migrate.api import Project
from rocm_migrate.hipify.build.make.family import Family
from rocm_migrate.languages.make import Kind, Statement

_NAME = re.compile(r"[\w+%.-]+")


def is_run_by_default(recipe: Statement, family: Family) -> bool:
    return recipe.targets in family.project.fact(_default_targets, family)


def _default_targets(project: Project, family: Family) -> set[str]:
    rules = [s for s in family.statements if s.kind is Kind.RULE]
    goals = (rule.targets for rule in rules if not re.match(r"\.[A-Z]|.*%", rule.targets))
    makers: dict[str, list[Statement]] = defaultdict(list)  # by file name, or by `%` and suffix
    for rule in rules:
        for target in family.expand(rule.targets).split():
            name = target.rpartition("/")[2]
            suffix = posixpath.splitext(name.replace("%", "x"))[1]
            makers["$" if "$" in name else f"%{suffix}" if "%" in name else name].append(rule)
    chosen = " ".join(s.body.text for s in family.definitions.get(".DEFAULT_GOAL", ()))
    wanted = ["$", "all", *_NAME.findall(family.expand(f"{next(goals, '')} {chosen}"))]
    reached = {""}  # a `define` has no targets
    for name in wanted:
        suffix = posixpath.splitext(f"x{name}")[1]
        for rule in (*makers.pop(name, ()), *makers.pop(f"%{suffix}", ())):
            reached.add(rule.targets)
            wanted += _NAME.findall(family.expand(rule.body.text))
    return reached
