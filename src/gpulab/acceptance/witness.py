"""Reads one PC in a few commands, and finds its entry in the lock. The tests do the comparing."""

import base64
import json
import ntpath
import random
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from packaging.utils import canonicalize_name, canonicalize_version
from testinfra.host import Host

from gpulab.acceptance.lesson import FoundLesson, LessonWitness
from gpulab.acceptance.links import Opened, opened_by
from gpulab.acceptance.reading import File, Files, Machine, Ran, Runs
from gpulab.base.lesson_settings import variables_for_the_check
from gpulab.language import tr
from gpulab.lock.asked import (
    asked_packages,
    computed_packages,
    conda_names,
    imported_packages,
    not_locked,
    skipped_imports,
    stands_for,
)
from gpulab.lock.course import Course, read_course
from gpulab.lock.lesson.model import Lesson
from gpulab.lock.model import LockedStack
from gpulab.on_pc import scripts
from gpulab.on_pc.programs import Program, program, python_program
from gpulab.settings import Settings

_VARIABLES = ("Path", "CUDA_PATH", "CUDA_VISIBLE_DEVICES", "PYTHONHOME", "PYTHONPATH")
_SIZE = 16


def ask(host: Host, model: type[scripts.Model], name: str, arguments: Mapping[str, Any], **how: Any) -> scripts.Model:
    answer = host.run(scripts.script(name, arguments), **how)
    return scripts.result(model, answer.stdout, answer.stderr)


def read_machine(host: Host) -> Machine:
    return ask(host, Machine, "witness_machine", {"variables": _VARIABLES})


def _conda_folder(machine: Machine, settings: Settings) -> str:
    return settings.conda_prefix or rf"{machine.program_data}\{settings.conda}3"


def _files(label: str, folder: str, pattern: str, *, read: bool = False, below: str = "") -> dict[str, Any]:
    return {"label": label, "folder": folder, "pattern": pattern, "read": read, "below": below}


def _down_to(place: str) -> list[str]:
    path = PureWindowsPath(place)
    return [str(each) for each in (path, *path.parents[:-1])]


def lacking_packages(host: Host, machine: Machine, settings: Settings, lab: Path) -> dict[str, list[str]]:
    """By env, what the settings ask for and the PC lacks. For a PC that the lock has no entry for."""
    wanted = []
    for name in settings.envs:
        prefix = rf"{_conda_folder(machine, settings)}\envs\{name}"
        packages = rf"{prefix}\Lib\site-packages"
        wanted += [_files(name, rf"{prefix}\conda-meta", "*.json"), _files(name, packages, "*.egg-info")]
        wanted += [_files(name, packages, "METADATA", below="*.dist-info")]
        wanted += [_files(name, packages, "PKG-INFO", below="*.egg-info")]
    found = ask(host, Files, "witness_files", {"files": wanted, "acls": []})
    lacking = {}
    for name in settings.envs:
        env, versions = settings.env(name), {}
        for path in (file.path for file in found.files if file.label == name):
            entry = ntpath.basename(re.sub(r"\\(METADATA|PKG-INFO)$", "", path))
            package, version, *_ = entry.rsplit("-", 2) if entry.endswith(".json") else entry.split("-")
            versions[canonicalize_name(package.removesuffix(".egg"))] = version  # NAME.egg-info has no version
        python = ".".join(versions.get(canonicalize_name("python"), "3.12").split(".")[:2])
        course = read_course(env, lab)
        asked = asked_packages(course, python) + ["torchaudio"] * (env.torchaudio or "torchaudio" in course.pins)
        lacking[name] = sorted({each for each in asked if not any(stands_for(each, found) for found in versions)})
    return {name: packages for name, packages in lacking.items() if packages}


def course_order(
    name: str, lock: LockedStack, course: Course, settings: Settings, script: bytes | None
) -> dict[str, Any]:
    """For on_pc/in_env/witness_course.py."""
    env, python, locked = settings.env(name), lock.stack.envs[name].python, lock.envs[name]
    return {
        "wheels": [wheel.name for wheel in locked.wheels],
        "conda": conda_names(locked),
        "asked": imported_packages(course, python, locked),
        "skipped": skipped_imports(env, locked),
        "not_locked": not_locked(course, python, locked, env) if name in lock.before_pins else [],
        "computed": computed_packages([], locked),
        "script": None if script is None else base64.b64encode(script).decode(),
        "seconds": settings.check_timeout,
    }


class Witness:
    """`entries` are those of the lock for this PC's cards and settings. They differ by the driver that PCs kept."""

    def __init__(self, host: Host, machine: Machine, settings: Settings, entries: list[LockedStack], lab: Path) -> None:
        self.machine, self.settings, self._entries, self._lab = machine, settings, entries, lab
        self.conda = _conda_folder(machine, settings)
        # Small whole numbers, so that every card's arithmetic gives the product exactly.
        self.matrices = [[[random.randint(-9, 9) for _ in range(_SIZE)] for _ in range(_SIZE)] for _ in range(2)]
        self._found = ask(host, Files, "witness_files", self._wanted_files())
        self._programs = self._wanted_programs()
        self._refusals = {label: self._unsafe(each["path"]) for label, each in self._programs.items()}
        safe = {label: each for label, each in self._programs.items() if not self._refusals[label]}
        seconds = sum(each["seconds"] for each in safe.values()) + 60
        runs = ask(host, Runs, "run", {"programs": list(safe.values())}, timeout=seconds)
        self._ran: dict[str, Ran] = dict(zip(safe, runs.results, strict=False))

    def read_lesson(self, host: Host, lesson: Lesson) -> None:
        self.lesson = LessonWitness(lesson, self.settings, self.machine.program_files)
        if asked := self.lesson.questions():
            self.lesson.found = ask(host, FoundLesson, "witness_lesson", asked, timeout=self.settings.install_timeout)

    def __repr__(self) -> str:
        return "pc"

    @cached_property
    def lock(self) -> LockedStack:
        """The lock entry that matches the PC best."""

        def nearness(entry: LockedStack) -> tuple[int, bool]:
            locked = {
                name: {(w.name, canonicalize_version(w.version)) for w in env.wheels}
                for name, env in entry.envs.items()
            }
            wrong = sum(len(wheels - self.wheels(name)) for name, wheels in locked.items())
            for name, env in entry.envs.items():
                wrong += len({f"{p.name}-{p.version}-{p.build}" for p in env.conda} - self.conda_packages(name))
            return -wrong, any(entry.stack.driver.accepts(driver) for _, driver, _ in self.machine.running_cards)

        return max(self._entries, key=nearness)

    def toolkit_folder(self, series: str) -> str:
        return rf"{self.machine.program_files}\NVIDIA GPU Computing Toolkit\CUDA\v{series}"

    def env_folder(self, name: str) -> str:
        return rf"{self.conda}\envs\{name}"

    def files(self, label: str) -> list[File]:
        return [file for file in self._found.files if file.label == label]

    def conda_packages(self, env: str) -> set[str]:
        """Each as name-version-build."""
        return {ntpath.basename(file.path).removesuffix(".json") for file in self.files(f"conda {env}")}

    def wheels(self, env: str) -> set[tuple[str, str]]:
        """The names and versions of the Python packages that conda did not bring."""
        folders = (
            file.path.split("\\")[-2] for file in self.files(f"wheels {env}") if "conda" not in (file.text or "")
        )
        parts = (folder.removesuffix(".dist-info").rpartition("-") for folder in folders)
        return {(canonicalize_name(name), canonicalize_version(version)) for name, _, version in parts}

    def start_menu(self, env: str) -> dict[str, Opened | None]:
        """What each of the env's entries opens, by its file's name. None where that is no link."""
        found = self.files(f"start menu {env}")
        return {ntpath.basename(file.path): opened_by(base64.b64decode(file.text or "")) for file in found}

    def output_of(self, label: str) -> str:
        """What `nvcc`, `conda`, `python ENV` or `course ENV` printed. Fails the test if it did not run well."""
        path, ran = self._programs[label]["path"], self._ran.get(label)
        if ran is None:
            reason = self._refusals[label] or tr("the PC gave no result for it")
            raise AssertionError(tr("{path} was not run: {reason}", path=path, reason=reason))
        if ran.untrusted:
            raise AssertionError(tr("{path} was not run: standard users can change it", path=path))
        if ran.missing:
            raise AssertionError(tr("there is no {path}", path=path))
        if ran.exit_code is None:
            raise AssertionError(tr("{path} ran out of time:\n{output}", path=path, output=ran.output[-2000:]))
        if ran.exit_code != 0:
            raise AssertionError(
                tr(
                    "{path} ended with {exit_code}:\n{output}",
                    path=path,
                    exit_code=ran.exit_code,
                    output=ran.output[-2000:],
                )
            )
        return ran.output

    def json_of(self, label: str, after: str = "") -> Any:
        """The JSON in that output, which warnings may surround."""
        output = self.output_of(label)
        try:
            return json.JSONDecoder().raw_decode(output, output.index(after + "{") + len(after))[0]
        except ValueError:
            raise AssertionError(
                tr("{label} printed no result:\n{output}", label=label, output=output[-2000:])
            ) from None

    def _unsafe(self, path: str) -> str | None:
        """These tests run as an administrator, so they start nothing that a student could have put there."""
        folder = ntpath.dirname(path).lower().removesuffix(r"\scripts")
        pythons = (rf"{folder}\python.exe", rf"{folder}\lib\site-packages")
        for acl in self._found.acls:
            at = acl.path.lower()
            concerns = (path.lower() + "\\").startswith(at + "\\") or at in pythons
            if concerns and at.startswith(self.conda.lower()) and acl.other_writers:
                return tr("{path} can be changed by {accounts}", path=acl.path, accounts=", ".join(acl.other_writers))
        return None

    def _wanted_files(self) -> dict[str, Any]:
        wanted, acls = [], [self.conda, rf"{self.conda}\envs"]
        start_menu = rf"{self.machine.program_data}\Microsoft\Windows\Start Menu\Programs\gpulab"
        for series in {entry.stack.toolkit.series for entry in self._entries if entry.stack.toolkit}:
            root = self.toolkit_folder(series)
            for header in ("cudnn_version.h", "cudnn.h"):
                wanted.append(_files(f"cudnn headers {series}", rf"{root}\include", header, read=True))
            for folder in ("bin", r"bin\x64"):
                wanted.append(_files(f"cudnn libraries {series}", rf"{root}\{folder}", "cudnn64_*.dll"))
        for name in self.settings.envs:
            prefix = self.env_folder(name)
            packages = rf"{prefix}\Lib\site-packages"
            wanted.append(_files(f"conda {name}", rf"{prefix}\conda-meta", "*.json"))
            wanted.append(_files(f"wheels {name}", packages, "INSTALLER", read=True, below="*.dist-info"))
            wanted.append(_files(f"start menu {name}", start_menu, f"{name} (GPU).*") | {"binary": True})
            wanted.append(_files(f"opener {name}", rf"{prefix}\gpulab", "personal_env.py"))
            wanted.append(
                _files(f"start menu {name} JupyterLab", start_menu, f"{name} JupyterLab (GPU).*") | {"binary": True}
            )
            wanted.append(_files(f"opener {name} JupyterLab", rf"{prefix}\gpulab", "open_jupyter.py"))
            wanted += [
                _files(f"model finder {name}", packages, f"gpulab_models.{end}", read=True) for end in ("pth", "py")
            ]
            acls += [prefix, rf"{prefix}\python.exe", packages]
        for folder in self.machine.folders_in("PYTHONPATH"):
            for package in ("torch", "torchvision", "numpy", "encodings"):
                wanted += [_files("PYTHONPATH", rf"{folder}\{package}", "__init__.py")]
                wanted += [_files("PYTHONPATH", folder, f"{package}.py")]
        acls += [rf"{self.conda}\python.exe", rf"{self.conda}\Lib\site-packages"]
        acls += [folder for place in self.settings.course_files for folder in _down_to(place)]
        return {"files": wanted, "acls": list(dict.fromkeys(acls + self.machine.folders_in("Path")))}

    def _wanted_programs(self) -> dict[str, Program]:
        seconds, logon = self.settings.check_timeout, self.machine.variables
        sources = ["config", "--show-sources", "--json"]
        programs = {"conda": program(rf"{self.conda}\Scripts\conda.exe", sources, seconds, "conda")}
        if toolkit := self.lock.stack.toolkit:
            programs["nvcc"] = program(rf"{self.toolkit_folder(toolkit.series)}\bin\nvcc.exe", ["-V"], seconds, "nvcc")
        for name in self.settings.envs:
            prefix = self.env_folder(name)
            variables = {
                "CUDA_VISIBLE_DEVICES": logon["CUDA_VISIBLE_DEVICES"],
                "Path": rf"{prefix};{prefix}\Library\bin;{self.machine.windows}\System32",
                "GPULAB_WITNESS": scripts.source("witness_compute.py"),
                "GPULAB_MATRICES": json.dumps(self.matrices),
            }
            arguments = ["-B", "-I", "-c", "import os; exec(os.environ['GPULAB_WITNESS'], {})"]
            programs[f"python {name}"] = program(rf"{prefix}\python.exe", arguments, seconds, name, variables, prefix)
            programs[f"course {name}"] = self._course_program(name)
        return programs

    def _course_program(self, name: str) -> Program:
        env, prefix, seconds = self.settings.env(name), self.env_folder(name), self.settings.check_timeout
        script = (self._lab / env.check_script).read_bytes() if env.check_script else None
        order = course_order(name, self.lock, read_course(env, self._lab), self.settings, script)
        below = (r"Library\mingw-w64\bin", r"Library\usr\bin", r"Library\bin", "Scripts", "bin")
        safe = {acl.path for acl in self._found.acls if not acl.other_writers}
        of_the_system = filter(safe.__contains__, self.machine.folders_in("Path"))
        path = [prefix, *(rf"{prefix}\{folder}" for folder in below), *of_the_system]
        closed = [place for place in self.settings.course_files if safe.issuperset(_down_to(place))]
        logon = self.machine.variables
        cuda = logon["CUDA_PATH"] or ""
        variables = {
            **variables_for_the_check(self.settings.variables, closed),
            "Path": ";".join([*path, rf"{self.machine.windows}\System32"]),
            "CUDA_PATH": cuda if cuda and any(each.lower().startswith(cuda.lower() + "\\") for each in path) else None,
            "CUDA_VISIBLE_DEVICES": logon["CUDA_VISIBLE_DEVICES"],
        }
        return python_program(rf"{prefix}\python.exe", "witness_course", order, 4 * seconds, name, variables, prefix)
