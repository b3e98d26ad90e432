import json
import random

import pytest

from rocm_migrate.doctor import listings, logs
from rocm_migrate.doctor.install import Installer
from rocm_migrate.doctor.report import Gpu
from rocm_migrate.doctor.shell import Shell
from tests.doctor.bench import HIP_ERROR_100, HIPINFO_780M, RX_7900_XTX

ASIC = {"gpu": 0, "asic": {"market_name": "AMD Instinct MI300X", "target_graphics_version": "N/A"}}
ROCM_SMI = json.dumps({"card0": {"Card Series": "Instinct MI210", "GFX Version": "gfx9010"}})


def test_a_processor_named_radeon_is_no_gpu():
    text = RX_7900_XTX.replace("5950X 16-Core Processor", "7940HS w/ Radeon 780M Graphics")
    assert listings.parse_rocminfo(text) == [Gpu("AMD Radeon RX 7900 XTX", "gfx1100")]


def test_a_gpu_with_no_marketing_name():
    text = RX_7900_XTX.replace("AMD Radeon RX 7900 XTX", "").replace("gfx1100", "gfx90a")
    assert listings.parse_rocminfo(text) == [Gpu("gfx90a", "gfx90a")]


@pytest.mark.parametrize(
    ("version", "gfx"), [(90010, "gfx90a"), (90402, "gfx942"), (100302, "gfx1032")]
)
def test_a_sysfs_version_is_partly_hexadecimal(version, gfx):
    assert listings.parse_kfd_node(f"simd_count 4\ngfx_target_version {version}\n").gfx == gfx


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([ASIC]),
        "[WARNING] not in the render group\n" + json.dumps({"gpu_data": [ASIC]}, indent=4),
        "GPU: 0\n    ASIC:\n        MARKET_NAME: AMD Instinct MI300X\n",
    ],
)
def test_the_forms_of_amd_smi(text):
    assert listings.parse_amd_smi(text) == [Gpu("AMD Instinct MI300X", "gfx942")]


def test_rocm_smi_with_a_garbled_target():
    assert listings.parse_rocm_smi(ROCM_SMI) == [Gpu("Instinct MI210", "gfx90a")]


def test_other_vendors_adapters_are_left_out():
    rows = [{"Name": "NVIDIA GeForce RTX 4060", "PNPDeviceID": "PCI\\VEN_10DE"}, {"Name": None}]
    assert listings.parse_adapters(json.dumps(rows)) == []


def test_damaged_text_gives_only_real_targets():
    samples = [RX_7900_XTX, HIPINFO_780M, json.dumps([ASIC]), ROCM_SMI, HIP_ERROR_100]
    parsers = [
        listings.parse_rocminfo, listings.parse_hipinfo, listings.parse_amd_smi,
        listings.parse_rocm_smi, listings.parse_lspci, logs.gpus_in,
    ]  # fmt: skip
    generator = random.Random(5)
    for _ in range(150):
        text = generator.choice(samples)
        start = generator.randrange(len(text))
        junk = generator.choice(["", "\n", "null", "[" * 2000, '"', "\0", "\nAgent 9\n"])
        text = text[:start] + junk + text[start + generator.randrange(40) :]
        for gpu in (gpu for parse in parsers for gpu in parse(text)):
            assert gpu.name
            assert gpu.gfx not in ("gfx9", "gfx11")
        assert listings.parse_adapters(text) == []
        assert listings.parse_kfd_node(text) is None
        assert logs.explain(text, Installer("linux", Shell("posix")))
