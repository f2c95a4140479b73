"""The PC decides again just before it starts a program. It must agree with the controller's judge."""

import itertools
import json

from support import powershell

from gpulab.diagnosis import acl
from gpulab.on_pc.scripts import source

OWNERS = ("BA", "SY", "BU", "S-1-5-21-1-2-3-500", "S-1-5-21-1-2-3-5001", "S-1-5-21-1-2-3-1002")
RIGHTS = ("0x1200a9", "0x1301bf", "0x40000000", "0x100", "GXGR", "FA", "DCLCRPCR", "CCSWRP", "FRWD", "SWDT", "GRFX")
ACCOUNTS = ("BU", "AU", "CO", "BA", "S-1-5-21-1-2-3-1002")
SDDLS = [
    *(f"O:{owner}G:SYD:PAI(A;OICI;FA;;;BA)" for owner in OWNERS),
    *(f"O:BAG:SYD:AI(A;;FA;;;SY)({k};OICI;{r};;;{a})" for k, r, a in itertools.product("AD", RIGHTS, ACCOUNTS)),
    *("O:BAG:SY", "O:BAG:SYD:NO_ACCESS_CONTROL", "O:BAG:SYD:(XA;;FA;;;BU;(Member_of {SID(BA)}))", ""),
]


def test_the_pc_and_the_judge_trust_the_same(tmp_path):
    script = tmp_path / "trusted.ps1"
    played = "function Test-Link { $false }\nfunction Get-Acl($LiteralPath) { @{ Sddl = $LiteralPath } }\n"
    each = "ConvertTo-Text @(foreach ($sddl in ConvertFrom-Json $env:SDDLS) { Test-Trusted $sddl })"
    script.write_text(source("common.ps1") + played + each, encoding="ascii")
    ran = powershell.run_file(script, SDDLS=json.dumps(SDDLS))
    judged = [not (acl.users_can_write(sddl) or acl.foreign_owner(sddl)) for sddl in SDDLS]
    assert dict(zip(SDDLS, json.loads(ran.stdout), strict=True)) == dict(zip(SDDLS, judged, strict=True))
    assert 20 < sum(judged) < len(SDDLS) - 20
