"""What on_pc/remove_look.ps1 is asked about a PC's records, and what it answers."""

import ntpath
from collections.abc import Iterator
from typing import Any

from gpulab.base.frozen import Frozen
from gpulab.base.windows_paths import same_path
from gpulab.diagnosis import claims
from gpulab.diagnosis.claims import Claim, Strangers
from gpulab.diagnosis.own_files import Stored
from gpulab.diagnosis.survey import Survey
from gpulab.diagnosis.trust import open_parts
from gpulab.diagnosis.wanted_files import conda_config_folder


class FoundPath(Frozen):
    path: str
    link: bool = False
    size: int | None = None
    sddl: str | None = None
    text: str | None = None
    sha256: str | None = None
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
    strangers: list[Strangers] = []
    values: list[FoundValue] = []
    programs: list[InstalledProgram] = []

    def path(self, path: str) -> FoundPath | None:
        return next((each for each in self.paths if same_path(each.path, path)), None)

    def value(self, key: str, name: str | None) -> Stored | None:
        return next((each.stored for each in self.values if (each.key, each.name) == (key, name)), None)

    def strangers_in(self, path: str) -> Strangers | None:
        return next((each for each in self.strangers if each.total and same_path(each.path, path)), None)

    def folders_in(self, path: str) -> list[str]:
        found = self.path(path)
        return found.folders if found else []


def conda_folders(survey: Survey) -> list[str]:
    """Every conda that gpulab has installed or built an env in, whatever `conda_prefix` says today."""
    envs = (ntpath.dirname(ntpath.dirname(record.path)) for record in survey.records if record.kind == "env")
    return list(dict.fromkeys([*(record.path for record in survey.records if record.kind == "conda"), *envs]))


def _claims(survey: Survey) -> Iterator[Claim]:
    yield from claims.of_own_folders(survey)
    for record in survey.records:
        if record.kind == "env" and not open_parts(survey, record.path):
            yield claims.of_env(survey, record.path)
        elif record.kind == "conda":
            claim = claims.of_conda(survey, record, condarc_is_ours=True)  # that file is judged by its own record
            envs = [rf"envs\{ntpath.basename(env.prefix)}" for env in survey.conda.envs]
            yield claim.model_copy(update={"skip": (*envs, claims.PREVIOUS, claims.REPLACED)})
        elif record.kind == "cudnn":
            yield claims.of_cudnn(survey, record.path)


def questions(survey: Survey) -> dict[str, Any]:
    closely = [conda_config_folder(survey), survey.folders.work]
    closely += [conda + below for conda in conda_folders(survey) for below in ("", r"\envs", rf"\{claims.REPLACED}")]
    closely += [record.path for record in survey.records if record.kind == "file"]
    plainly = [rf"{record.path}\bin\nvcc.exe" for record in survey.records if record.kind == "toolkit"]
    plainly += [rf"{conda}\{name}" for conda in conda_folders(survey) for name in (claims.SEAL, r"Scripts\conda.exe")]
    return {
        "paths": [{"path": path, "closely": path in closely} for path in (*closely, *plainly)],
        "claims": [claim.model_dump() for claim in _claims(survey)],
        "values": [{"key": record.path, "name": record.name} for record in survey.records if record.name],
    }
