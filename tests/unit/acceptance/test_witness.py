import pytest

from gpulab.acceptance.backend import PowerShellBackend
from gpulab.acceptance.reading import Permissions
from gpulab.diagnosis.acl import PROTECTED_FOLDER


@pytest.mark.parametrize(
    ("sddl", "writers"),
    [
        (PROTECTED_FOLDER, []),
        (PROTECTED_FOLDER + "(A;OICIIO;GXGR;;;BU)(D;;FA;;;WD)", []),
        (PROTECTED_FOLDER + "(A;CIID;DCLCRPCR;;;BU)", ["BU"]),
        (PROTECTED_FOLDER + "(A;ID;0x1301bf;;;AU)", ["AU"]),
        ("O:S-1-5-21-1-2-3-1500G:SYD:(A;;FA;;;BA)", ["S-1-5-21-1-2-3-1500"]),
        ("O:BAG:SYD:NO_ACCESS_CONTROL", ["WD"]),
    ],
)
def test_who_else_could_have_changed_a_program(sddl, writers):
    assert Permissions(path="C:\\", sddl=sddl).other_writers == writers


def test_arguments_stay_text():
    assert PowerShellBackend.quote("Test-Path %s", "a'b’ $c") == "Test-Path 'a''b’’ $c'"
