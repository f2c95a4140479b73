"""What on_pc/remove_look.ps1 is asked about a PC's records, and what it answers."""

import ntpath
from typing import Any

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.survey import Record, Stored, Survey, same_path
from gpulab.diagnosis.wanted_files import conda_config_folder


class FoundPath(Frozen):
    path: str
    link: bool = False
    size: int | None = None
    sddl: str | None = None
    text: str | None = None
    files: list[str] = []
    folders: list[str] = []


class FoundValue(Frozen):
    key: str
    name: str
    stored: Stored | None = None


class InstalledProgram(Frozen):
    key: str
    command: str = ""  # its UninstallString


class Traces(Frozen):
    paths: list[FoundPath] = []
    values: list[FoundValue] = []
    programs: list[InstalledProgram] = []

    def path(self, path: str) -> FoundPath | None:
        return next((each for each in self.paths if same_path(each.path, path)), None)

    def value(self, key: str, name: str | None) -> Stored | None:
        return next((each.stored for each in self.values if (each.key, each.name) == (key, name)), None)

    def folders_in(self, path: str) -> list[str]:
        found = self.path(path)
        return found.folders if found else []


def cudnn_files(record: Record) -> dict[str, str]:
    """path -> the size that it had when gpulab copied it"""
    parts = (item.rpartition(" ") for item in record.items)
    return {rf"{record.path}\{name}": size for name, _, size in parts}


def conda_folders(survey: Survey) -> list[str]:
    """Every conda that gpulab has installed or built an env in, whatever `conda_prefix` says today."""
    envs = (ntpath.dirname(ntpath.dirname(record.path)) for record in survey.records if record.kind == "env")
    return list(dict.fromkeys([*(record.path for record in survey.records if record.kind == "conda"), *envs]))


def questions(survey: Survey) -> dict[str, Any]:
    closely = [conda_config_folder(survey), survey.folders.work]
    closely += [conda + below for conda in conda_folders(survey) for below in ("", r"\envs", r"\gpulab-replaced")]
    closely += [record.path for record in survey.records if record.kind == "file"]
    plainly = [path for record in survey.records if record.kind == "cudnn" for path in cudnn_files(record)]
    plainly += [rf"{record.path}\bin\nvcc.exe" for record in survey.records if record.kind == "toolkit"]
    return {
        "paths": [{"path": path, "closely": path in closely} for path in (*closely, *plainly)],
        "values": [{"key": record.path, "name": record.name} for record in survey.records if record.name],
    }
