"""Finds the rules of every installed pack, and selects among them."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import entry_points

from rocm_migrate.engine.project import Project
from rocm_migrate.engine.rules import Rule
from rocm_migrate.errors import MigrateError

ENTRY_POINT_GROUP = "rocm_migrate.rules"


def _rules_in(name: str) -> Iterator[Rule]:
    module = importlib.import_module(name)
    for value in list(vars(module).values()):
        if isinstance(value, Rule) and value.module == name:
            yield value
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            yield from _rules_in(f"{name}.{child.name}")


@cache
def all_rules() -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    for pack in sorted({point.module for point in entry_points(group=ENTRY_POINT_GROUP)}):
        try:
            found = list(_rules_in(pack))
        except Exception as error:
            raise MigrateError(
                f"the rule pack {pack} cannot be loaded ({type(error).__name__}: {error}). "
                "Fix it, or uninstall the package that provides it."
            ) from error
        for rule in found:
            if rules.setdefault(rule.name, rule) is not rule:
                raise MigrateError(
                    f"{rule.module} and {rules[rule.name].module} both define the rule "
                    f"{rule.name}. Rename one of them."
                )
    if not rules:
        raise MigrateError("no rules are installed. Install rocm-migrate with pip.")
    return tuple(sorted(rules.values(), key=lambda rule: (rule.group, rule.name)))


def rules_named(name: str) -> list[Rule]:
    """The rule with this name, or the rules of this group."""
    rules = [rule for rule in all_rules() if name in (rule.name, rule.group)]
    if not rules:
        known = {word for rule in all_rules() for word in (rule.name, rule.group)}
        close = difflib.get_close_matches(name, sorted(known), 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise MigrateError(
            f"there is no rule or group named {name!r}.{hint} `rocm-migrate rules` lists them."
        )
    return rules


def select_rules(select: Sequence[str], ignore: Sequence[str]) -> list[Rule]:
    """A rule that is selected by its own name runs even if its group is ignored."""
    selected = {rule for name in select for rule in rules_named(name)}
    ignored = {
        rule
        for name in ignore
        for rule in rules_named(name)
        if name == rule.name or rule.name not in select
    }
    return [r for r in all_rules() if (r in selected or not select) and r not in ignored]


def selected_rules(project: Project) -> list[Rule]:
    """The rules that are enabled by `--select`, `--ignore` and the settings."""
    return select_rules(project.settings.select, project.settings.ignore)
