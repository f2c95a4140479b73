"""Describes a locked stack, and what moves between two of them."""

from gpulab.lock.model import LockedStack


def cards_of(locked: LockedStack) -> str:
    return " + ".join(card.name for card in locked.stack.cards)


def summary(locked: LockedStack) -> str:
    parts = [f"{name} {version}" for name, version in _installers(locked).items() if name in ("driver", "CUDA")]
    parts += [
        f"env {name} with Python {env.python} and torch {env.torch} for CUDA {env.torch_cuda}"
        for name, env in locked.stack.envs.items()
    ]
    return f"{cards_of(locked)} [{locked.id}]: {', '.join(parts)}"


def changes(old: LockedStack, new: LockedStack) -> list[str]:
    before, after = _versions(old), _versions(new)
    return [
        f"{name}: {before.get(name, 'none')} -> {after.get(name, 'none')}"
        for name in {**after, **before}
        if before.get(name) != after.get(name)
    ]


def _installers(locked: LockedStack) -> dict[str, str]:
    stack = locked.stack
    parts = {"driver": stack.driver, "CUDA": stack.toolkit, "cuDNN": stack.cudnn}
    others = {"VC++ runtime": stack.vc_runtime.version, stack.conda_kind: stack.conda.version}
    return {name: part.version for name, part in parts.items() if part} | others


def _versions(locked: LockedStack) -> dict[str, str]:
    versions = _installers(locked)
    for name, env in locked.envs.items():
        versions |= {f"{name}/{package.name}": f"{package.version} ({package.build})" for package in env.conda}
        versions |= {f"{name}/{wheel.name} (wheel)": wheel.version for wheel in env.wheels}
    return versions
