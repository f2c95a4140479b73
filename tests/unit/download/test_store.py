import pytest
from support.tiny_world import installer

from gpulab.download.resume import need_room
from gpulab.download.store import disk_errors, relative_path
from gpulab.errors import GpulabError
from gpulab.stack.model import Download


def test_a_file_that_cannot_fit_is_refused_before_it_fills_the_disk(tmp_path):
    need_room(tmp_path, 1)
    with pytest.raises(GpulabError, match=r"cuda\.exe: it needs .* MB are free") as caught, disk_errors("cuda.exe"):
        need_room(tmp_path, 10**18)
    assert caught.value.code == "disk-full"


def test_a_files_place_stays_inside_the_depot_and_needs_no_quoting():
    assert relative_path(installer({}, "驱动 #1.exe"), "AB" * 32) == "installers/abababababababab/____1.exe"
    package = Download(name="a-1-0.conda", source="conda", path="../../win-64/a-1-0.conda")
    assert ".." not in relative_path(package, "ab" * 32).split("/")
