"""Finds this user's Pythons and the folders in which pip puts their packages. Only reads files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gpulab.own_pc.condas import envs_of, find_condas, listed_envs
from gpulab.own_pc.folders import children, is_file, on_a_drive, search_path, start_of, text_of, unique
from gpulab.own_pc.windows import Account

_STORE_PACKAGE = re.compile(r"PythonSoftwareFoundation\.Python\.(3\.[0-9]{1,2})_\w+", re.IGNORECASE)
_USER_SITE = re.compile(r"Python(3)([0-9]{1,2})(-32)?", re.IGNORECASE)
_VERSION_IN_A_NAME = re.compile(r"python-?(3)\.?([0-9]{1,2})(\.dll|\.[0-9].*\.json)", re.IGNORECASE)
_VENV_NAMES = (".venv", "venv")
_MOST_LOOKED_AT = 2000  # entries of the current folder, which may hold a data set
_LABS_PTH = ("Lib", "site-packages", "gpulab.pth")
_X86 = b"PE\0\0\x4c\x01"


@dataclass(frozen=True)
class Python:
    kind: Literal["plain", "store", "conda", "venv"]
    prefix: Path
    version: str | None  # major and minor
    base: Path | None = None  # the Python that a venv was made from
    shares_packages: bool = True  # it also imports the user's packages, and its base's

    @property
    def exe(self) -> Path:
        return self.prefix / "Scripts" / "python.exe" if self.kind == "venv" else self.prefix / "python.exe"

    @property
    def site(self) -> Path:
        return self.prefix / "Lib" / "site-packages"

    @property
    def folders(self) -> list[Path]:
        """Its own and, since a venv runs its base, the base's."""
        return [self.prefix, self.base] if self.base else [self.prefix]

    @property
    def is_32_bit(self) -> bool:
        head = start_of(self.exe, 4096)
        return head.startswith(b"MZ") and head[int.from_bytes(head[60:64], "little") :].startswith(_X86)


def python_at(prefix: Path) -> Python:
    """Whatever is left of the Python in this folder."""
    if match := _STORE_PACKAGE.fullmatch(prefix.name):
        return Python("store", prefix, match[1])
    if not is_file(prefix / "python.exe") and _is_venv(prefix):
        lines = (line.partition("=") for line in text_of(prefix / "pyvenv.cfg").splitlines())
        config = {name.strip().lower(): value.strip() for name, _, value in lines}
        # venv writes `version`; uv and virtualenv write `version_info`.
        version = re.match(r"[0-9]\.[0-9]{1,2}\b", config.get("version") or config.get("version_info", ""))
        base = Path(config["home"]) if config.get("home") else None
        shares = config.get("include-system-site-packages", "").lower() == "true"
        return Python("venv", prefix, version[0] if version else None, base, shares)
    records, files = children(prefix / "conda-meta"), children(prefix)
    matches = (_VERSION_IN_A_NAME.fullmatch(file.name) for file in (*records, *files))
    match = next(filter(None, matches), None) or _USER_SITE.fullmatch(prefix.name)
    is_embedded = any(file.suffix == "._pth" for file in files)
    kind: Literal["conda", "plain"] = "conda" if records else "plain"
    return Python(kind, prefix, f"{match[1]}.{match[2]}" if match else None, shares_packages=not is_embedded)


def python_of(exe: Path) -> Python:
    return python_at(exe.parent.parent if exe.parent.name.lower() == "scripts" else exe.parent)


def _is_venv(folder: Path) -> bool:
    return is_file(folder / "pyvenv.cfg") or is_file(folder / "Scripts" / "python.exe")


def local_data(account: Account) -> Path:
    return Path(account.variables.get("LOCALAPPDATA") or account.profile / "AppData" / "Local")


def aliases_folder(account: Account) -> Path:
    return local_data(account) / "Microsoft" / "WindowsApps"


def usual_envs(account: Account) -> list[Path]:
    """The envs that the user has activated, stands in or has made with conda."""
    active = [Path(folder) for name in ("CONDA_PREFIX", "VIRTUAL_ENV") if (folder := account.variables.get(name))]
    in_project = [Path.cwd() / name for name in _VENV_NAMES]
    of_condas = [env for conda in find_condas(account) for env in envs_of(conda)]
    return unique([*active, *in_project, *listed_envs(account), *of_condas])


def find_pythons(account: Account) -> list[Python]:
    prefixes = unique([*usual_envs(account), *_of_projects(account), *filter(on_a_drive, _installed(account))])
    return [python_at(prefix) for prefix in prefixes if is_file(prefix / "python.exe") or _is_venv(prefix)]


def _of_projects(account: Account) -> list[Path]:
    here, profile = Path.cwd(), account.profile
    # Any user can make a folder at the top of a drive, or in Users.
    above = [folder for folder in here.parents if folder not in (Path(here.anchor), account.drive, profile.parent)]
    projects = [*above, profile, *children(profile / "PycharmProjects")]
    poetrys = local_data(account) / "pypoetry" / "Cache" / "virtualenvs"
    return [
        here,
        *children(here)[:_MOST_LOOKED_AT],
        *(project / name for project in projects for name in _VENV_NAMES),
        *(env for folder in (profile / ".virtualenvs", profile / "Envs", poetrys) for env in children(folder)),
    ]


def _installed(account: Account) -> list[Path]:
    local, on_path = local_data(account), search_path(account, "PATH")
    program_files = Path(account.variables.get("PROGRAMFILES") or account.drive / "Program Files")
    parents = (local / "Programs" / "Python", local / "Python", program_files, account.drive)
    found = [python_of(folder / "python.exe").prefix for folder in on_path if is_file(folder / "python.exe")]
    found += account.registered_pythons
    found += [folder for parent in parents for folder in children(parent) if folder.name.lower().startswith("python")]
    found += children(account.profile / ".pyenv" / "pyenv-win" / "versions")
    # The Store's Pythons start only through their aliases.
    found = [folder for folder in found if "windowsapps" not in map(str.lower, folder.parts)]
    return [*found, *(folder for folder in children(aliases_folder(account)) if _STORE_PACKAGE.fullmatch(folder.name))]


def _user_base(account: Account) -> Path:
    """PEP 370."""
    roaming = Path(account.variables.get("APPDATA") or account.profile / "AppData" / "Roaming")
    return Path(account.variables.get("PYTHONUSERBASE") or roaming / "Python")


def _stores_user_base(account: Account, package: str) -> Path:
    return local_data(account) / "Packages" / package / "LocalCache" / "local-packages"


def user_site(python: Python, account: Account) -> Path | None:
    """Where `pip install --user` puts this Python's packages, if it imports them."""
    if not (python.version and python.shares_packages) or account.variables.get("PYTHONNOUSERSITE"):
        return None
    # In a lab's env, gpulab's own .pth file shuts that folder out.
    if any(is_file(prefix.joinpath(*_LABS_PTH)) for prefix in python.folders):
        return None
    base = _stores_user_base(account, python.prefix.name) if python.kind == "store" else _user_base(account)
    return base / f"Python{python.version.replace('.', '')}{'-32' * python.is_32_bit}" / "site-packages"


def sites_of(python: Python, account: Account) -> list[Path]:
    """The folders of packages, in the order in which it looks through them."""
    own, users = python.site, user_site(python, account)
    bases = python.base / "Lib" / "site-packages" if python.base and python.shares_packages else None
    return list(filter(None, (own, users, bases) if python.kind == "venv" else (users, own)))


def user_sites(account: Account) -> list[Path]:
    """Also those whose Python is gone."""
    packages = (each.name for each in children(local_data(account) / "Packages"))
    bases = [_user_base(account), account.profile / "AppData" / "Roaming" / "Python"]
    bases += [_stores_user_base(account, name) for name in packages if _STORE_PACKAGE.fullmatch(name)]
    return [each / "site-packages" for base in unique(bases) for each in children(base) if _USER_SITE.match(each.name)]


def version_of_site(site: Path) -> str | None:
    match = _USER_SITE.match(site.parent.name)
    return f"{match[1]}.{match[2]}" if match else None


def first_with_torch(folders: Iterable[Path]) -> Path | None:
    return next((folder for folder in folders if is_file(folder / "torch" / "version.py")), None)
