"""`setup.cfg`, as setuptools reads it. configparser reads the values, and a search locates them."""

import configparser
import re

from rocm_migrate.engine.edits import Span
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.text import TextFile
from rocm_migrate.languages.words import Word

_LINE = re.compile(r"(?m)^(?:\[(?P<section>.*)\]|(?P<key>[\w.-]+)[ \t]*[=:])")


class _Parser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr  # the name of an extra keeps its case


def _normal(key: str) -> str:
    return key.lower().replace("-", "_")


class SetupCfg:
    """Get it with `file.fact(SetupCfg)`, which raises UnreadableSource."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._parser = _Parser(strict=False)
        try:
            self._parser.read_string(file.string, file.name)
        except configparser.Error as error:
            why = " ".join(error.message.split())[:200]
            raise UnreadableSource(f"is not a valid setup.cfg ({why}); correct it") from error
        self._values = {
            (section, _normal(key)): value
            for section in self._parser.sections()
            for key, value in self._parser.items(section)
        }
        self._keys: dict[tuple[str, str], Span] = {}
        section = ""
        for line in _LINE.finditer(file.string):
            section = line["section"] or section
            self._keys[section, _normal(line["key"] or "")] = line.span()

    def keys(self, section: str) -> list[str]:
        return self._parser.options(section) if self._parser.has_section(section) else []

    def value(self, section: str, key: str) -> str:
        return self._values.get((section, _normal(key)), "")

    def key_start(self, section: str, key: str) -> int | None:
        span = self._keys.get((section, _normal(key)))
        return None if span is None else self._file.place(span)[0]

    def items(self, section: str, key: str, separator: str = ",") -> list[Word]:
        """A list has one item on each line, or else all on one line with `separator` between."""
        value, text = self.value(section, key), self._file.string
        at = self._keys.get((section, _normal(key)), self._keys.get((section, ""), (0, 0)))[1]
        words = []
        for item in map(str.strip, value.split("\n" if "\n" in value else separator)):
            start = text.find(item, at)
            while start >= 0 and _is_in_comment(text, at, start):
                at = text.find("\n", start)
                start = text.find(item, at)
            if item and start >= 0:
                at = start + len(item)
                words.append(Word(item, *self._file.place((start, at))))
        return words

    def names(self, section: str, key: str) -> list[Word]:
        """For lists of packages, where people also end a line with a comma."""
        return [
            Word(name[0], item.start + name.start(), item.start + name.end())
            for item in self.items(section, key)
            for name in re.finditer(r"[^,\s](?:[^,]*[^,\s])?", item.text)
        ]


def _is_in_comment(text: str, since: int, at: int) -> bool:
    line_break = text.rfind("\n", since, at)
    return line_break >= 0 and text[line_break:at].lstrip().startswith(("#", ";"))
