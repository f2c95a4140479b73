import pytest

from gpulab.errors import GpulabError
from gpulab.stack import load_catalog

catalog = load_catalog()


@pytest.mark.parametrize(
    ("text", "pci_id"),
    [
        ("10DE:1C81", "1c81"),
        ("1c81", "1c81"),
        (r"PCI\VEN_10DE&DEV_1C81&SUBSYS_11C010DE&REV_A1", "1c81"),
        ("0x1E8110DE", "1e81"),
        ("GTX 1050", "1c81"),
        ("gtx1050ti", "1c82"),
        ("1050 ti", "1c82"),
        ("940M", "1347"),
        ("NVIDIA GeForce RTX 3060 (simulated)", "2503"),
        ("RTX3060 12G", "2503"),
        ("英伟达ＲＴＸ ３０６０显卡", "2503"),
        ("RTX 5070", "2f04"),
        ("NVIDIA GeForce RTX 4060 Laptop GPU", "28a0"),
        ("GeForce GTX 1660 Ti with Max-Q Design", "2191"),
        ("GT 1030", "1d01"),
        ("GTX 750 Ti", "1380"),
        # The model, although 1080 is also the id of a GTX 580.
        ("1080", "1b80"),
    ],
)
def test_finds_a_card_as_people_type_it(text, pci_id):
    assert catalog.find_card(text).pci_id == f"10de:{pci_id}"


@pytest.mark.parametrize(("text", "ids"), [("GT 730", ["0f02", "0fc9", "1287"]), ("GTX 860M", ["119a", "1392"])])
def test_a_name_for_several_chips_is_ambiguous(text, ids):
    with pytest.raises(GpulabError, match="ambiguous") as caught:
        catalog.find_card(text)
    assert all(f"10de:{pci_id}" in caught.value.hint for pci_id in ids)


@pytest.mark.parametrize("text", ["", "/", "Radeon RX 580", "8086:1234", "10de:ffff"])
def test_what_is_no_card_is_refused(text):
    with pytest.raises(GpulabError) as caught:
        catalog.find_card(text)
    assert caught.value.code == "unknown-card"


def test_a_slip_gets_a_guess():
    with pytest.raises(GpulabError) as caught:
        catalog.find_card("RTX 30600")
    assert caught.value.hint.startswith('did you mean "GeForce RTX 3060"')


@pytest.mark.parametrize(
    ("pci_id", "facts"),
    [
        ("0f02", ("GF108", "fermi", "2.1", "desktop")),
        ("1292", ("GK208", "kepler", "3.5", "notebook")),
        ("179c", ("GM107", "maxwell", "5.0", "notebook")),
        ("1cb1", ("GP107", "pascal", "6.1", "workstation")),
        ("2531", ("GA106", "ampere", "8.6", "workstation")),
        ("25ad", ("GA107", "ampere", "8.6", "notebook")),
        ("2b85", ("GB202", "blackwell", "12.0", "desktop")),
    ],
)
def test_the_table(pci_id, facts):
    card = catalog.card(f"10de:{pci_id}")
    assert (card.chip, card.architecture, card.capability, card.kind) == facts


def test_the_pc_is_asked_only_where_the_table_is_silent():
    known = catalog.card("10de:2503", capability="5.0", name="Other", notebook=True)
    assert (known.capability, known.name, known.kind) == ("8.6", "GeForce RTX 3060", "desktop")
    assert catalog.card("10de:25a3", notebook=True).kind == "notebook"
    assert catalog.card("10de:25a3", notebook=False).kind == "desktop"


def test_a_card_newer_than_the_table_is_made_from_its_capability():
    card = catalog.card("10de:3fff", capability="12.1", name="NVIDIA GeForce RTX 6060", notebook=True)
    assert (card.name, card.architecture, card.kind) == ("GeForce RTX 6060", "blackwell", "notebook")
    assert catalog.card("10de:3fff", capability="14.0").architecture == "unknown"
    with pytest.raises(GpulabError, match="not a compute capability"):
        catalog.card("10de:3fff", capability="[N/A]")


def test_groups_run_from_the_id_to_the_model():
    assert catalog.card("10de:1c8d").groups == [
        "gpu_10de_1c8d",
        "gpu_gtx_1050_mobile",
        "gpu_geforce_gtx_1050_mobile",
        "gpu_gtx_1050",
        "gpu_geforce_gtx_1050",
    ]
    assert "gpu_gtx_1050" not in catalog.card("10de:1c82").groups
    assert "gpu_rtx_3060" in catalog.card("10de:2504").groups


def test_group_names():
    known = {"gpu_940m", "gpu_geforce_940m", "gpu_rtx_5070", "gpu_quadro_rtx_8000", "gpu_10de_1c81", "arch_pascal"}
    assert known <= catalog.card_groups()
    assert all(map(catalog.is_card_group, [*known, "gpu_10de_3fff"]))
    assert not any(map(catalog.is_card_group, ["gpu_gtx_1051", "arch_pascale", "room_a", "gpu_"]))
