"""This PC as a lab of one. It reads the settings and catalog rows of a lab folder or a kit, and writes to neither."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from gpulab import pyinfra_hooks
from gpulab.diagnosis.own_files import Stored
from gpulab.diagnosis.survey import Variable
from gpulab.facts.gpu import TORCH_VARIABLES
from gpulab.lab.history import History
from gpulab.lab.lab import Lab, Mode
from gpulab.lab.opening import inventory_of, is_lab_folder
from gpulab.language import tr
from gpulab.own_pc import windows
from gpulab.own_pc.condas import Place
from gpulab.own_pc.from_a_kit import FromAKit
from gpulab.own_pc.options import OF_A_KIT, OF_SETUP, left_out, with_full_paths
from gpulab.own_pc.policy import OwnersRules, machine_only
from gpulab.own_pc.windows import Account
from gpulab.pc.pc import ManagedPc
from gpulab.pc.scope import Scope
from gpulab.pc.session import Session
from gpulab.stack import load_catalog
from gpulab.stack.catalog_files import own_catalog_files
from gpulab.transport.local import LocalTransport


def _settings_folder(source: FromAKit | None) -> Path | None:
    if source:
        return source.kit.folder
    return Path.cwd() if is_lab_folder(Path.cwd()) else None


def open_own_lab(account: Account, options: Mapping[str, Any], mode: Mode, source: FromAKit | None = None) -> Lab:
    """Import `pyinfra_cli` first."""
    pyinfra_hooks.new_state()
    folder = _settings_folder(source)
    if source:
        found = source.kit.group_data()
    else:
        found = pyinfra_hooks.read_group_data(folder / "group_data") if folder else {}
    presets, name = (OF_A_KIT, "kit") if source else (OF_SETUP, "setup")
    if mode is not Mode.DOCTOR and (left := left_out(found.get("all", {}), presets)):
        click.echo("warning: " + tr("only a lab's deploy brings {settings}", settings=left), err=True)
    groups = {group: with_full_paths(data, folder or Path.cwd()) for group, data in found.items()}
    inventory = inventory_of(["@thispc"], groups, with_full_paths(options, Path.cwd()))
    packed = source.packed if source else None
    lab = Lab(inventory, list(inventory), account.home / name, mode, load_catalog(folder), History(), presets, packed)
    lab.check_settings(lab.hosts)
    work_dir = lab.settings_for(lab.hosts[0]).settings.work_dir
    return replace(lab, folder=Path(work_dir, "gpulab-work", name)) if work_dir else lab


def fill_folder(lab: Lab, source: FromAKit | None) -> None:
    """The lock moves when the catalog rows beside it change."""
    shutil.rmtree(lab.folder / "catalog", ignore_errors=True)
    folder = _settings_folder(source)
    for path in own_catalog_files(folder) if folder else ():
        # Not copytree, which would make the folder read-only as its original may be.
        (lab.folder / "catalog").mkdir(exist_ok=True)
        shutil.copyfile(path, lab.folder / "catalog" / path.name)
    if source:
        source.kit.copy_lock(lab.folder)


def this_user(place: Place, rules: OwnersRules, more_envs: Sequence[Path] = ()) -> Scope:
    values = {name: windows.user_variable(name) for name in TORCH_VARIABLES}
    where = {"conda_prefix": str(place.conda), "env_root": str(place.env_root), "more_envs": list(map(str, more_envs))}
    return Scope(
        all_users=False,
        elevated=False,
        keeps_old_envs=rules.may_replace,
        survey_arguments=where | {"personal": True},
        user_variables=tuple(
            Variable(name=name, stored=Stored(value=value, kind="String"))
            for name, value in values.items()
            if value is not None
        ),
        survey_policy=rules.for_the_survey,
        check_policy=rules.apply,
    )


def this_pc(lab: Lab, scope: Scope) -> ManagedPc:
    (host,) = lab.hosts
    session = Session(LocalTransport, lab.settings_for(host).settings, partial(lab.progress.step, host.name))
    return ManagedPc(host, lab, session, scope)


def as_administrator(pc: ManagedPc) -> ManagedPc:
    """The same PC for the steps that need rights. Its jobs are a lab PC's: scheduled tasks, in Program Files."""
    scope = replace(
        pc.scope,
        elevated=True,
        survey_arguments={**pc.scope.survey_arguments, "personal": False, "work_dir": None},
        survey_policy=machine_only,
    )
    session = Session(partial(LocalTransport, elevated=True), pc.settings, pc.say)
    # The survey stays the user's: the administrator may be another account, with another profile.
    return replace(pc, session=session, survey_session=pc.session, scope=scope, last_survey=None)
