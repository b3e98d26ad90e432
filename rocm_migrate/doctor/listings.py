"""Readers for the ways in which a machine lists its GPUs. Each takes any text without raising."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rocm_migrate.doctor.report import Gpu
from rocm_migrate.facts import gpus as gpu_facts

_AMD_VENDOR_ID = 0x1002


@dataclass(frozen=True)
class Adapter:
    """An AMD display adapter, as Windows knows it."""

    name: str
    driver_version: str
    working: bool


def make_gpu(name: str, target: str = "", integrated: bool = False) -> Gpu:
    """A GPU by the target that it reports (`gfx90a:xnack-`), failing that by its name."""
    name = "" if name.strip().upper() == "N/A" else " ".join(name.split())
    if reported := gpu_facts.GFX_TARGET.search(target.lower()):
        gfx: str | None = reported[0]
    else:
        candidates = {product.gfx for product in gpu_facts.products_named(name)}
        gfx = candidates.pop() if len(candidates) == 1 else None
    known = gpu_facts.targets().get(gfx or "")
    # Windows gives its smaller integrated GPUs no model number at all.
    nameless = gfx is None and bool(re.search(r"(?i)radeon\W*(tm\W*)?graphics", name))
    return Gpu(
        name or gfx or "AMD GPU", gfx, integrated or nameless or bool(known and known.integrated)
    )


def parse_rocminfo(text: str) -> list[Gpu]:
    # An agent's own Name comes before those of its ISAs, and a CPU's name can say "Radeon".
    return [
        make_gpu(
            _field(agent, "Marketing Name"),
            _field(agent, "Name"),
            "APU" in _field(agent, "Memory Properties"),
        )
        for agent in re.split(r"(?m)^[ \t]*Agent \d+", text)[1:]
        if _field(agent, "Device Type") == "GPU"
        or (not _field(agent, "Device Type") and _field(agent, "Name").startswith("gfx"))
    ]


def parse_hipinfo(text: str) -> list[Gpu]:
    # The "peers:" lines contain "device#" too, so only one at the start of a line counts.
    return [
        make_gpu(
            _field(device, "Name"),
            _field(device, "gcnArchName"),
            _field(device, "isIntegrated") == "1",
        )
        for device in re.split(r"(?m)^[ \t]*device#", text)[1:]
        if _field(device, "Name") or _field(device, "gcnArchName")
    ]


def parse_amd_smi(text: str) -> list[Gpu]:
    """`amd-smi static --asic`, with `--json` or without."""
    found = [
        make_gpu(str(asic.get("market_name") or ""), str(asic.get("target_graphics_version")))
        for asic in _objects_with(("market_name", "target_graphics_version"), text)
    ]
    return found or [
        make_gpu(_field(block, "MARKET_NAME"), _field(block, "TARGET_GRAPHICS_VERSION"))
        for block in re.split(r"(?m)^GPU: \d+", text)[1:]
    ]


def parse_rocm_smi(text: str) -> list[Gpu]:
    """`rocm-smi --showproductname --json`. Old builds garble the target, so the name goes first."""
    found = []
    for card in _objects_with(("card series", "gfx version"), text):
        name = str(card.get("card series") or "")
        by_name = make_gpu(name)
        found.append(by_name if by_name.gfx else make_gpu(name, str(card.get("gfx version"))))
    return found


def parse_kfd_node(properties: str) -> Gpu | None:
    """The GPU of one node under /sys/class/kfd; None for a CPU's node."""
    values = {key: int(n) for key, n in re.findall(r"(?m)^(\w+) ([0-9]{1,20})\s*$", properties)}
    version = values.get("gfx_target_version", 0)
    if not version or values.get("simd_count") == 0:
        return None
    return make_gpu("", f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}")


def parse_lspci(text: str) -> list[Gpu]:
    kinds = "VGA compatible controller|Display controller|3D controller|Processing accelerators"
    names = re.findall(rf"(?m)^\S+ (?:{kinds}):.*\[AMD(?:/ATI)?\] (.+?)(?: \(rev \w+\))?$", text)
    return [make_gpu(name) for name in names]


def parse_adapters(text: str) -> list[Adapter]:
    """Win32_VideoController as JSON. An AMD card with no driver has Microsoft's name."""
    adapters = []
    for row in _objects_with(("name",), text):
        name = str(row["name"] or "")
        has_driver = bool(re.search(r"(?i)\b(amd|radeon)", name))
        if has_driver or f"VEN_{_AMD_VENDOR_ID:X}" in str(row.get("pnpdeviceid")).upper():
            working = has_driver and not row.get("configmanagererrorcode")
            adapters.append(Adapter(name, str(row.get("driverversion") or "unknown"), working))
    return adapters


def is_amd_gpu(pci_vendor: str, pci_class: str) -> bool:
    """By its sysfs files. Instinct cards are accelerators (0x12), not displays (0x03)."""
    return pci_vendor == hex(_AMD_VENDOR_ID) and pci_class.startswith(("0x03", "0x12"))


def _field(block: str, label: str) -> str:
    match = re.search(rf"(?m)^[ \t]*{label}:(.*)", block)
    return match[1].strip() if match else ""


def _objects_with(keys: tuple[str, ...], text: str) -> list[Mapping[str, Any]]:
    """The JSON objects, at any depth, that have one of the keys. Warnings may precede the JSON."""

    def walk(value: object) -> Iterator[Mapping[str, Any]]:
        if isinstance(value, dict):
            lowered = {key.lower(): item for key, item in value.items()}
            if any(key in lowered for key in keys):
                yield lowered
                return
            value = list(value.values())
        if isinstance(value, list):
            for item in value:
                yield from walk(item)

    for start in list(re.finditer(r"(?m)^[ \t]*(?=[\[{])", text))[:10]:
        try:
            return list(walk(json.JSONDecoder().raw_decode(text, start.end())[0]))
        except (ValueError, RecursionError):
            continue
    return []
