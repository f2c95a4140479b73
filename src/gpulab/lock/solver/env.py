"""One env: torch's wheels first, then conda's packages, then the wheels that are still missing."""

import contextlib

from packaging.requirements import Requirement
from packaging.version import Version

from gpulab.errors import GpulabError
from gpulab.lock.model import LockedEnv
from gpulab.lock.solver.conda import CondaSolution, CondaSolver
from gpulab.lock.solver.context import Context
from gpulab.lock.solver.resolver import Resolver
from gpulab.lock.solver.torch_wheels import torch_wheels
from gpulab.lock.solver.wheel_files import all_local_wheels, installable
from gpulab.lock.solver.wheels import WheelSolver
from gpulab.stack.missing_limits import is_met, limits_for
from gpulab.stack.model import TORCH_FAMILY


def solve_env(context: Context, resolver: Resolver) -> LockedEnv:
    job = context.job
    local = installable(all_local_wheels(context), job.env.python)
    torch = torch_wheels(context, local) if job.env.torch_source == "pip" else []
    # conda should bring no version that a wheel then cannot live with, such as a setuptools too new for torch.
    wishes = [Requirement(line) for line in [*job.course.wheels, *job.course.constraints]]
    wishes += [requirement for _, metadata in torch for requirement in metadata.requires]
    conda_solver, wheel_solver = CondaSolver(context), WheelSolver(context, torch, resolver)

    conda = conda_solver.solve(wishes, [])
    if hopes := _older_for_wheels(context, conda, wheel_solver):
        conda = conda_solver.solve(wishes, hopes)
    wheels = wheel_solver.solve(conda.python, conda.provides)
    return LockedEnv(
        conda=[context.hashed(package) for package in conda.packages],
        wheels=[context.hashed(wheel) for wheel in wheels],
    )


def _older_for_wheels(context: Context, conda: CondaSolution, wheel_solver: WheelSolver) -> list[Requirement]:
    """Where the wheels alone would take an older version than conda did, or the catalog has a limit that conda broke.

    Else the wheels would be downgraded, or fail to import.
    """
    torch = {name: version for name, version in conda.provides.items() if name in TORCH_FAMILY}
    alone: dict[str, Version] = {}
    if context.job.course.wheels:
        with contextlib.suppress(GpulabError):  # they may need a package that only conda has
            alone = wheel_solver.versions(conda.python, torch)
    older = {name: old for name, old in alone.items() if conda.provides.get(name, old) > old}
    expected = alone | conda.provides | older | {"torch": Version(context.env.torch)}
    limits = [limit for limit in limits_for(context.catalog, expected) if limit.name in conda.provides]
    broken = [limit for limit in limits if not is_met(limit, expected)]
    return [*(Requirement(f"{name}<={old.public}") for name, old in older.items()), *broken]
