import random

import pytest

from rocm_migrate.facts import gpus

SPELLINGS = {
    "gfx1032": [
        "RX 6650 XT", "rx6650xt", "6650XT", "6650 xt", "AMD Radeon RX 6650 XT", "RX-6650-XT",
        "radeon_rx_6650_xt", "AMD Radeon™ RX 6650XT", "amdradeonrx6650xt", "  rx\t6650\u00a0xt ",
        "Sapphire NITRO+ AMD Radeon RX 6650 XT 8GB OC", "RX 6650", "Navi 23", "navi23", "GFX1032",
        "gfx 1032", "RX 6800S", "Navi 23 [Radeon RX 6650 XT / 6700S / 6800S]", "Radeon Pro W6600",
        "ASUS ROG Strix RX6650XT O8G", "\uff32\uff38 \uff16\uff16\uff15\uff10 XT",
    ],
    "gfx1103": [
        "Radeon 780M", "780m", "780 M", "AMD Radeon(TM) 780M Graphics", "radeon780mgraphics",
        "Phoenix1",
        "AMD Ryzen 7 7840HS w/ Radeon 780M Graphics", "Ryzen 7 7840U", "8845HS", "Ryzen 9 270",
        "AMD Ryzen Z1 Extreme", "HawkPoint1", "Ryzen 7 PRO 7840U", "Ryzen 7 8845HS 780M",
    ],
    "gfx1100": [
        "RX 7900 XTX", "7900xtx", "RX 7900 GRE", "RX 7900", "PRO W7900 Dual Slot", "W7800 48GB",
        "Ryzen 9 7900X with RX 7900 XT", "Navi 31 [Radeon RX 7900 XT/7900 XTX/7900 GRE/7900M]",
    ],
    "gfx942": [
        "MI300X", "mi-300x", "AMD Instinct MI300X VF", "MI300", "instinctmi325x", "MI 300 A",
        "gfx942:sramecc+:xnack-", "amdgcn-amd-amdhsa--gfx942",
    ],
    "gfx90a": ["MI250X", "AMD Instinct MI250X/MI250", "mi210", "gfx90A", "MI200"],
    "gfx900": ["MI25", "RX Vega 64"],
    "gfx906": ["Radeon VII", "Radeon Pro VII", "MI50"],
    "gfx1030": ["RX 6800", "RX 6800 XT", "W6800", "v620"],
    "gfx1031": ["RX 6800M", "6700xt"],
    "gfx1101": ["RX 7700", "RX 7700 XT", "RX 7800"],
    "gfx1102": ["RX 7700S", "RX 7600", "rx7600mxt"],
    "gfx1036": ["Ryzen 5 7600", "AMD Ryzen 9 7950X 16-Core Processor"],
    "gfx1150": ["Ryzen AI 9 HX 370", "HX370", "Strix Point", "890M"],
    "gfx1151": ["Ryzen AI Max+ 395", "AI MAX+ PRO 395", "strixhalo", "Radeon 8060S"],
    "gfx1201": ["9070XT", "Radeon AI PRO R9700", "r9700"],
    "gfx803": ["Radeon RX 580 Series", "RX580 2048SP"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "gfx"), [(name, gfx) for gfx, names in SPELLINGS.items() for name in names]
)
def test_a_name_gives_its_target_however_it_is_spelt(name, gfx):
    assert {product.gfx for product in gpus.products_named(name)} == {gfx}


@pytest.mark.parametrize(
    "name",
    [
        "", "AMD", "AMD Radeon Graphics", "RTX 4090", "GeForce GTX 780M", "RTX A5500", "RX 9999 XT",
        "Radeon HD 6800", "RX 9070M", "Ryzen 9 5950X", "gfx11-generic", "gfx110X", "W6700", "MI",
        "Ryzen 9 7940HX", "RX 7900 X",
    ],
)  # fmt: skip
def test_other_names_are_not_guessed_at(name):
    assert gpus.products_named(name) == []


def test_a_name_with_two_targets_gives_both():
    assert [product.gfx for product in gpus.products_named("840M")] == ["gfx1152", "gfx1153"]


def test_every_name_in_the_table_finds_itself():
    for target in gpus.targets().values():
        processors = [f"Ryzen {model}" for model in target.processors]
        for name in [*target.official, *target.others, *target.chips, *processors]:
            for spelling in (name, name.replace(" ", "").upper()):
                assert target.gfx in [p.gfx for p in gpus.products_named(spelling)], spelling


def test_a_slip_gets_a_suggestion():
    assert gpus.similar_names("RX 7900 XXT")[0].startswith("AMD Radeon RX 7900 XT")


def test_random_words_give_only_known_targets():
    pieces = [*" ".join(n for names in SPELLINGS.values() for n in names).split(), "\0", "²", "("]
    pieces = [piece for piece in pieces if "gfx" not in piece.lower()]
    generator = random.Random(5)
    for _ in range(500):
        text = generator.choice(["", " "]).join(generator.sample(pieces, generator.randint(1, 6)))
        assert {product.gfx for product in gpus.products_named(text)} <= set(gpus.targets())
