"""Whether a standard user could have written something that gpulab would run, load or move as an administrator."""

from collections.abc import Iterable, Iterator

from gpulab.base.windows_paths import is_inside, same_path
from gpulab.diagnosis import acl
from gpulab.diagnosis.claims import ENV_HOLDERS
from gpulab.diagnosis.finding import Finding, refusal
from gpulab.diagnosis.survey import Acl, Survey
from gpulab.diagnosis.target import Target
from gpulab.diagnosis.wanted_files import conda_config_folder


def not_ours(path: str, sddl: str, *, link: bool) -> Finding | None:
    if link:
        return refusal("folder-not-ours.link", folder=path)
    owner = acl.foreign_owner(sddl)
    return refusal("folder-not-ours", folder=path, owner=owner) if owner else None


def acls_in(survey: Survey, folder: str) -> list[Acl]:
    return [each for each in survey.acls if same_path(each.path, folder) or is_inside(each.path, folder)]


def open_parts(survey: Survey, prefix: str) -> list[str]:
    """The parts of an env that someone besides the administrators can change."""
    return [each.path for each in acls_in(survey, prefix) if each.link or acl.is_open(each.sddl)]


def _not_ours(found: Iterable[Acl | None]) -> Iterator[Finding]:
    return filter(None, (not_ours(each.path, each.sddl, link=each.link) for each in found if each))


def _filled_by_anyone(found: Iterable[Acl | None]) -> list[str]:
    """A new ACL would not take out what someone has put there already, so these are for a person to look at."""
    return [each.path for each in found if each and acl.users_can_write(each.sddl) and not each.empty]


def refusals_for_conda(survey: Survey) -> Iterator[Finding]:
    conda = survey.folders.conda
    holders = [rf"{conda}\{name}" for name in ENV_HOLDERS]
    parts = [each for each in acls_in(survey, conda) if not any(is_inside(each.path, holder) for holder in holders)]
    yield from _not_ours(parts)
    yield from (refusal("acl-unsafe.conda", path=path, folder=conda) for path in _filled_by_anyone(parts))


def refusals(survey: Survey, target: Target) -> Iterator[Finding]:
    folders, config = survey.folders, acls_in(survey, conda_config_folder(survey))
    yield from refusals_for_conda(survey)
    yield from _not_ours([*config, *map(survey.acl, (folders.work, *map(folders.env, target.stack.envs)))])
    # Anyone may add files to a folder in ProgramData, but those files would be theirs.
    files = [each for each in config if not each.path.endswith((r"\conda", r"\condarc.d"))]
    for path in _filled_by_anyone([*files, survey.acl(folders.work)]):
        yield refusal("acl-unsafe.other", path=path)
