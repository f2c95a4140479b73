"""Which releases uv gets to choose from: offered ones, the lab's own, and source archives."""

import zipfile

from support import depot_lab
from support.depot_lab import failure
from support.tiny_world import add_to_pypi, source_archive, wheel
from support.wheel_indexes import FLAT_PAGE, WINDOWS, chosen, flat_index, resolver

from gpulab.lock.solver.resolver import NeedsTorchaudio
from gpulab.lock.solver.wheel_files import stub

lab = depot_lab.lab
EXTENSION = "setup(ext_modules=[Extension('fast', sources)])"


def put_in_folder(lab, *packages):
    (lab.folder / "usb").mkdir()
    for name, content in (wheel(*package) for package in packages):
        (lab.folder / "usb" / name).write_bytes(content)


def asked_for(site):
    return {path.split("/")[2] for path in site.requests}


def test_offered_versions_are_the_only_ones_and_earlier_requirements_come_first(lab):
    add_to_pypi(lab.files, *wheel("learn", "1", "torch"))
    add_to_pypi(lab.files, *wheel("learn", "2", "torch<1.14"))
    site = lab.site()
    solver = resolver(lab, site)
    offered = {"torch": [stub("torch", "1.13.1+cu117"), stub("torch", "2.7.1+cu126", ["sympy"])]}
    assert chosen(solver, "learn", "torch", offered=offered) == {"learn": "2", "torch": "1.13.1+cu117"}
    assert chosen(solver, "torch", "learn", offered=offered) == {"learn": "1", "sympy": "1.13", "torch": "2.7.1+cu126"}
    assert asked_for(site) == {"learn", "sympy"}
    assert site.requests.count("/pypi/learn/") == 1


def test_torchaudio_comes_only_from_the_offer(lab):
    add_to_pypi(lab.files, *wheel("speech", "1"))
    add_to_pypi(lab.files, *wheel("speech", "2", "torchaudio"))
    solver = resolver(lab, lab.site())
    for requirement in ("speech", "torchaudio==0.1"):
        assert isinstance(failure(chosen, solver, requirement), NeedsTorchaudio)
    offered = {"torchaudio": [stub("torchaudio", "2.7.1+cu126")]}
    assert chosen(solver, "speech", offered=offered) == {"speech": "2", "torchaudio": "2.7.1+cu126"}


def test_no_index_is_asked_for_a_local_package(lab):
    put_in_folder(lab, *((f"own{number}", "1", "sympy") for number in range(300)), ("ipykernel", "5.0"))
    site, index = lab.site(), lab.site(flat_index(("own1", "2")))
    solver = resolver(lab, site, local_files="usb", extra_indexes=f"{index.url}/{FLAT_PAGE}")
    found = chosen(solver, "ipykernel", *(f"own{number}" for number in range(300)))
    assert (len(found), found["own1"], found["ipykernel"]) == (302, "1", "5.0")
    assert (asked_for(site), index.requests) == ({"sympy"}, [])


def test_a_local_wheel_that_does_not_inflate_is_left_out(lab):
    put_in_folder(lab, ("own", "1"))
    path, member = lab.folder / "usb" / "numpy-9-py3-none-any.whl", b"numpy-9.dist-info/METADATA"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member.decode(), "Name: numpy\nVersion: 9\n")
    content = bytearray(path.read_bytes())
    content[content.index(member) + len(member)] = 0xFF  # no kind of block that deflate has
    path.write_bytes(content)
    assert chosen(resolver(lab, lab.site(), local_files="usb"), "own", "numpy") == {"own": "1", "numpy": "2.2.0"}
    assert lab.depot.warnings == [f"local_files: {path.name} is not a whole wheel and is left out"]


def test_only_the_local_package_that_does_not_fit_is_asked_for(lab):
    put_in_folder(lab, ("own", "1", "numpy>=2"), ("numpy", "1.19.5"))
    site = lab.site()
    assert chosen(resolver(lab, site, local_files="usb"), "own") == {"own": "1", "numpy": "2.2.0"}
    assert asked_for(site) == {"numpy"}
    offline = resolver(lab, lab.site(status=403), local_files="usb")
    assert chosen(offline, "numpy") == {"numpy": "1.19.5"}
    assert "local_files is not enough" in failure(chosen, offline, "own").message


def test_a_release_with_wheels_for_other_pythons_is_refused_without_its_archive(lab):
    add_to_pypi(lab.files, *wheel("book", "1", "frames==1.2", "words"))
    add_to_pypi(lab.files, *wheel("frames", "1.2", tag="cp39-cp39-win_amd64"))
    add_to_pypi(lab.files, *source_archive("frames", "1.2"))
    add_to_pypi(lab.files, *source_archive("words", "1"))
    site = lab.site()
    solver = resolver(lab, site)
    error = failure(chosen, solver, "book")
    assert list(error.needs_wheel) == ["frames"]
    assert "`local_files`" in error.hint and "`extra_indexes`" in error.hint
    assert [path for path in site.requests if path.endswith(".tar.gz")] == []
    assert chosen(solver, "book", python="3.9") == {"book": "1", "frames": "1.2", "words": "1"}


def test_the_code_of_a_compiled_archive_is_never_run_and_the_older_release_is_said(lab):
    ran = lab.folder / "ran"
    contents = {"setup.py": EXTENSION, "csrc/scatter.cpp": "", "backend.py": f"open({str(ran)!r}, 'w')"}
    for version in ("2", "3"):
        add_to_pypi(lab.files, *source_archive("scatter", version, contents=contents))
    add_to_pypi(lab.files, *wheel("scatter", "1"))
    solver = resolver(lab, lab.site())
    [package] = solver.resolve(["scatter"], [], "3.12", {})
    assert solver.remarks(package) == ["scatter 1 is taken in place of 3, as it has compiled parts"]
    assert failure(chosen, solver, "scatter>1").needs_wheel == {"scatter": "it has compiled parts"}
    assert not ran.exists()


def test_a_pure_archive_beats_an_older_wheel_and_brings_its_own_needs(lab):
    add_to_pypi(lab.files, *wheel("graphs", "1", tag=WINDOWS))
    add_to_pypi(lab.files, *source_archive("graphs", "2", "numpy<2", contents={"examples/main.cpp": ""}))
    assert chosen(resolver(lab, lab.site()), "graphs") == {"graphs": "2", "numpy": "1.26.4"}
    assert not (lab.folder / "built-wheels").exists()  # nothing is locked yet


def test_an_archive_whose_c_part_is_optional_gives_a_wheel_for_any_python(lab):
    contents = {"setup.py": EXTENSION, "speedups.c": ""}
    add_to_pypi(lab.files, *source_archive("wrap", "1", tag="cp311-cp311-linux_x86_64", contents=contents))
    solver = resolver(lab, lab.site())
    file = solver.wheel(solver.resolve(["wrap"], [], "3.12", {})[0]).file
    assert file.name == "wrap-1-py3-none-any.whl"
    with zipfile.ZipFile(lab.folder / "built-wheels" / file.path) as built:
        assert b"Tag: py3-none-any" in built.read("wrap-1.dist-info/WHEEL")


def test_a_pages_python_limits_and_yanked_releases_count(lab):
    rows = {"1": 'data-requires-python="&gt;=3.7.1"', "2": 'data-requires-python="&gt;=3.8"', "3": "data-yanked"}
    files = {f"files/{name}": content for name, content in (wheel("six", version) for version in rows)}
    page = "".join(f'<a href="/files/six-{version}-py3-none-any.whl" {row}>' for version, row in rows.items())
    site = lab.site(files | {"pypi/six/": page.encode()})
    solver = resolver(lab, site)
    assert [chosen(solver, "six", python=python)["six"] for python in ("3.7", "3.8.20")] == ["1", "2"]
