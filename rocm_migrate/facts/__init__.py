"""Facts about ROCm that go out of date: TOML tables, each with its sources and date."""

from functools import cache
from pathlib import Path
from typing import Any

from rocm_migrate.system.text import parse_toml


@cache
def load_table(name: str) -> dict[str, Any]:
    """The table `NAME.toml` of this folder, read on first use. Callers must not change it."""
    return parse_toml(Path(__file__).with_name(f"{name}.toml").read_bytes())
