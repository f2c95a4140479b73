"""A PATH that `setx` has cut off. It is only named: nobody can tell which of the lost entries are still wanted."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError

from gpulab.base.text import name_list
from gpulab.base.windows_paths import path_key
from gpulab.diagnosis.finding import Finding, remark
from gpulab.diagnosis.own_files import KeptPath
from gpulab.diagnosis.survey import ENVIRONMENT_KEY, SETX_LIMIT, Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.variables import expand, path_entries, put_first, split_list


def judge_cut_paths(survey: Survey, target: Target) -> Iterator[Finding]:
    for found in (*_of_the_system(survey, target), *_of_the_users(survey)):
        yield replace(found, warns=True)


def _stump(value: str, is_missing: Callable[[str], bool], *, length_is_enough: bool) -> str | None:
    """What the cut has left of its last entry. Others may have added entries behind it since."""
    if len(value) < SETX_LIMIT or value[SETX_LIMIT : SETX_LIMIT + 1] not in ("", ";"):
        return None
    *before, last = split_list(value[:SETX_LIMIT])
    if last and (len(last) <= len("C:") or is_missing(last)):
        return last
    return (last or before[-1]) if length_is_enough and len(value) == SETX_LIMIT else None


def _of_the_users(survey: Survey) -> Iterator[Finding]:
    for user in survey.user_paths:
        if stump := _stump(user.value, user.missing.__contains__, length_is_enough=True):
            yield remark("path-cut.of-a-user", profile=user.profile, stump=stump)


def _of_the_system(survey: Survey, target: Target) -> Iterator[Finding]:
    path, record = survey.variable("Path"), survey.record("list-entries", ENVIRONMENT_KEY, "Path")
    if path is None or survey.kept_path:
        return

    def folder_of(entry: str) -> str:
        return path_key(expand(survey, entry))

    def is_missing(entry: str) -> bool:
        return any(not each.exists and path_key(each.path) == folder_of(entry) for each in survey.path_folders)

    backups, added = _backups(survey), record.items if record else []
    # gpulab's own entries can bring a whole PATH to that length by chance.
    by_gpulab = any(
        len(value) != SETX_LIMIT and put_first(value, path_entries(survey, target)) == path.value
        for value in backups.values()
    )
    # The cut may have come before gpulab added any of its entries, or before the later ones.
    earlier = (_without(path.value, added[first:]) for first in range(len(added) + 1))
    stumps = [_stump(each, is_missing, length_is_enough=not (by_gpulab and each == path.value)) for each in earlier]
    stumps += [_stump(each, is_missing, length_is_enough=False) for each in backups.values()]
    stump = next((each for each in stumps if each and each in split_list(path.value)), None)
    if stump is None:
        return
    present = {"", *map(folder_of, (*split_list(path.value), *added))}
    for file, value in backups.items():
        entries = split_list(value)
        lost = [entry for entry in entries if folder_of(entry) not in present]
        if lost and not (stump in entries and is_missing(stump)):
            yield remark("path-cut", stump=stump, backup=file, lost=name_list(lost, most=10))
            return
    yield remark("path-cut.no-backup", stump=stump)


def _without(value: str, folders: list[str]) -> str:
    taken_out = set(map(path_key, folders))
    return ";".join(entry for entry in split_list(value) if path_key(entry) not in taken_out)


def _backups(survey: Survey) -> dict[str, str]:
    """PATH by its backup's file, the newest first."""
    values = {}
    for file in sorted(survey.path_backups, key=lambda each: each.path, reverse=True):
        with suppress(ValidationError):
            values[file.path] = KeptPath.model_validate_json(file.text).stored.value
    return values
