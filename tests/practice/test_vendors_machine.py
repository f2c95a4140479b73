import configparser

import pytest

from gpulab_practice import vendors
from gpulab_practice.vendors.cache import built


def machine(drive_c):
    parsed = configparser.ConfigParser()
    parsed.read(drive_c / "Practice/machine.ini")
    return parsed


def test_new_cards_replace_the_old_and_leave_the_faults(tmp_path):
    vendors.fit_cards(tmp_path, ["10de:1347", "10de:2503"])
    vendors.set_fault(tmp_path, "cuda", "hang:5")
    vendors.fit_cards(tmp_path, ["10DE:2F04"])
    assert machine(tmp_path).sections() == ["driver", "faults", "card0"]
    assert machine(tmp_path)["card0"]["name"] == "NVIDIA GeForce RTX 5070 (simulated)"
    assert dict(machine(tmp_path)["faults"]) == {"cuda": "hang:5"}


def test_a_change_does_not_reach_a_hard_linked_clone(tmp_path):
    vendors.fit_cards(tmp_path, ["10de:1347"])
    (tmp_path / "clone.ini").hardlink_to(tmp_path / "Practice/machine.ini")
    vendors.fit_cards(tmp_path, ["10de:2503"])
    assert "10de:1347" in (tmp_path / "clone.ini").read_text()


@pytest.mark.parametrize(("pending", "active"), [("582.28", "582.28"), ("", "472.12")])
def test_a_boot_activates_a_pending_driver(tmp_path, pending, active):
    (tmp_path / "Practice").mkdir()
    (tmp_path / "Practice/machine.ini").write_text(f"[driver]\nactive=472.12\npending={pending}\n")
    vendors.on_boot(tmp_path)
    assert dict(machine(tmp_path)["driver"]) == {"active": active, "pending": ""}


def test_unknown_cards_drivers_and_faults_are_refused(tmp_path):
    with pytest.raises(ValueError, match="10de:1c81"):
        vendors.fit_cards(tmp_path, ["10de:0000"])
    with pytest.raises(ValueError, match="driver version"):
        vendors.set_driver(tmp_path, "latest")
    with pytest.raises(ValueError, match="remove-driver"):
        vendors.set_fault(tmp_path, "cuda", "remove_driver")
    assert not list(tmp_path.iterdir())


def test_a_build_that_breaks_off_leaves_nothing_to_use(tmp_path):
    def break_off(draft):
        draft.mkdir()
        raise OSError("no space")

    with pytest.raises(OSError, match="no space"):
        built(tmp_path / "thing", break_off)
    assert built(tmp_path / "thing", lambda draft: draft.write_text("whole")).read_text() == "whole"
    assert built(tmp_path / "thing", break_off).read_text() == "whole"
