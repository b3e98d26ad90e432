"""Which recipes a plain `make` may run. Where a name is computed, it is taken to match."""

import re

from rocm_migrate.api import Project
from rocm_migrate.hipify.build.make.family import Family
from rocm_migrate.languages.make import Kind, Statement

_NAME = re.compile(r"[\w+%.-]+")


def is_run_by_default(recipe: Statement, family: Family) -> bool:
    return recipe.targets in family.project.fact(_default_targets, family)


def _default_targets(project: Project, family: Family) -> set[str]:
    rules = [s for s in family.statements if s.kind is Kind.RULE]
    goals = (rule.targets for rule in rules if not re.match(r"\.[A-Z]|.*%", rule.targets))
    reached = {"", next(goals, "")}  # a `define` has no targets
    chosen = " ".join(s.body.text for s in family.definitions.get(".DEFAULT_GOAL", ()))
    wanted = {"all", *_NAME.findall(family.expand(chosen))}
    while more := [r for r in rules if r.targets in reached or _makes(r, family, wanted)]:
        reached.update(rule.targets for rule in more)
        for rule in more:
            wanted.update(_NAME.findall(family.expand(rule.body.text)))
        rules = [rule for rule in rules if rule.targets not in reached]
    return reached


def _makes(rule: Statement, family: Family, wanted: set[str]) -> bool:
    for target in family.expand(rule.targets).split():
        name = target.rpartition("/")[2]
        if "$" in name or name in wanted:
            return True
        if "%" in name and any(word.endswith(name.rpartition("%")[2]) for word in wanted):
            return True
    return False
