"""AMD GPUs: their gfx targets, how well each is supported, and the many spellings of a name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from rocm_migrate.facts import load_table

# A target, but not the stem of a generic one (gfx11-generic) or of a family (gfx110X).
GFX_TARGET = re.compile(r"gfx(?:1\d{2}|[6-9]\d)[0-9a-f](?![0-9a-z])")

_BRAND_WORDS = frozenset(["amd", "radeon", "rx", "pro", "ai", "instinct", "graphics"])
_MODEL_PREFIXES = frozenset(["mi", "w", "wx", "v", "r", "hd", "vega", "navi"])
_MODEL_SUFFIXES = frozenset(["xtx", "xt", "gre", "m", "s", "x", "u", "h", "hs", "hx", "g", "f"])
_PROCESSOR_WORDS = frozenset(["ryzen", "max", "hx"])
_OTHER_VENDORS = frozenset(["nvidia", "geforce", "gtx", "rtx", "gt", "quadro", "tesla", "intel"])

Words = tuple[str, ...]


@dataclass(frozen=True)
class Target:
    """One gfx target. `gpus.toml` explains the fields."""

    gfx: str
    architecture: str
    wavefront: int
    wheels: Literal["tested", "untested", "none"] = "tested"
    windows: bool = True
    official_on_windows: bool = True
    integrated: bool = False
    override: str | None = None
    oldest_kernel: str = ""
    since: str = ""
    note: str = ""
    official: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    processors: tuple[str, ...] = ()
    chips: tuple[str, ...] = ()


@dataclass(frozen=True)
class Product:
    name: str
    gfx: str


@cache
def targets() -> Mapping[str, Target]:
    known = {}
    for gfx, row in load_table("gpus")["targets"].items():
        lists = {key: tuple(value) for key, value in row.items() if isinstance(value, list)}
        known[gfx] = Target(gfx, **{**row, **lists})
    return known


def products_named(text: str) -> list[Product]:
    """The GPUs that a name means, in any spelling; several where it is ambiguous.

    A card's model wins over a processor's, and that over a chip's code name. A variant that is not
    in the table matches nothing, since one letter can mean another chip (RX 6800, RX 6800M).
    """
    text = unicodedata.normalize("NFKC", re.sub(r"(?i)[™®]|\((?:tm|r)\)", " ", text)).lower()
    if spelt_out := GFX_TARGET.findall(re.sub(r"gfx[\s_-]+", "gfx", text)):
        return [Product(gfx, gfx) for gfx in dict.fromkeys(spelt_out)]
    words = _words(text)
    if _OTHER_VENDORS.intersection(words) and not {"amd", "radeon", "rx"}.intersection(words):
        return []
    processor, card = _split_off_processor(words)
    return (
        _find(card, _cards())
        or _find(processor, _processors())
        or _find_chips(words)
        or _complete(_model(card))
    )


def similar_names(text: str) -> list[str]:
    """Product names to suggest for one that was not understood."""
    from difflib import get_close_matches

    names = {"".join(model): products[0].name for model, products in _cards().items()}
    return [names[key] for key in get_close_matches("".join(_model(_words(text.lower()))), names)]


def _words(text: str) -> Words:
    """Numbers and words, with run-together words apart: `radeonrx7600mxt` has five."""
    words: list[str] = []
    for run in re.findall(r"[a-z]+|[0-9]+", text):
        parts = _known_word().findall(run)
        words += parts if "".join(parts) == run else [run]
    return tuple(words)


@cache
def _known_word() -> re.Pattern[str]:
    words = _BRAND_WORDS | _MODEL_PREFIXES | _MODEL_SUFFIXES | _PROCESSOR_WORDS | {"vii", "z"}
    return re.compile("|".join(sorted(words, key=len, reverse=True)))


def _model(words: Words) -> Words:
    return tuple(word for word in words if word not in _BRAND_WORDS)


def _split_off_processor(words: Words) -> tuple[Words, Words]:
    """The words about a processor, and the rest: a Ryzen 5 7600 is not an RX 7600."""
    start = next((i for i, word in enumerate(words) if word in _PROCESSOR_WORDS), len(words))
    after = range(start, len(words))
    end = next((i for i in after if words[i] in ("radeon", "rx")), len(words))
    card = words[:start] + words[end:]
    # "7840HS" alone can only be a processor, but "7900 X" could be a slip for "7900 XT".
    if start == len(words) and {"u", "h", "hs", "g", "z"}.intersection(words):
        return words, card
    return words[max(start - 2, 0) : end] if start < len(words) else (), card


def _index(products: Iterable[tuple[str, Product]]) -> dict[Words, list[Product]]:
    index: dict[Words, list[Product]] = {}
    for model, product in products:
        index.setdefault(_model(_words(model.lower())), []).append(product)
    return index


@cache
def _cards() -> dict[Words, list[Product]]:
    return _index(
        (name, Product(f"AMD {name}", target.gfx))
        for target in targets().values()
        for name in target.official + target.others
    )


@cache
def _processors() -> dict[Words, list[Product]]:
    return _index(
        (model, Product(f"AMD Ryzen {model} graphics", target.gfx))
        for target in targets().values()
        for model in target.processors
    )


def _find(words: Words, index: Mapping[Words, list[Product]]) -> list[Product]:
    """Every model that the words name completely, with no prefix or suffix left over."""
    found: list[Product] = []
    longest = max(map(len, index))
    for start in range(len(words)):
        if start and words[start - 1] in _MODEL_PREFIXES:
            continue
        for end in range(min(start + longest, len(words)), start, -1):
            model = words[start:end]
            if model in index:
                if end == len(words) or words[end] not in _MODEL_SUFFIXES:
                    found += index[model]
                break
    return list(dict.fromkeys(found))


def _find_chips(words: Words) -> list[Product]:
    return [
        Product(f"AMD {chip}", target.gfx)
        for target in targets().values()
        for chip in target.chips
        if _contains_run(words, "".join(_model(_words(chip.lower()))))
    ]


def _contains_run(words: Words, joined: str) -> bool:
    return any(
        "".join(words[start : start + length]) == joined
        for start in range(len(words))
        for length in (1, 2, 3)
    )


def _complete(model: Words) -> list[Product]:
    """A name that lacks its suffix (MI300, RX 7900), if every completion has one target."""
    if not any(word.isdigit() for word in model):
        return []
    matches = [
        product
        for known, products in _cards().items()
        if known[: len(model)] == model
        for product in products
    ]
    return matches[:1] if len({product.gfx for product in matches}) == 1 else []
