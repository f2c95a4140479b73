"""Puts one PC's settings together from pyinfra's data, and remembers where each value came from."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError
from pyinfra.api import Host, Inventory

from gpulab.errors import GpulabError
from gpulab.settings import CARD_GROUP_PREFIXES, EnvSettings, Settings
from gpulab.stack import Catalog
from gpulab.stack.model import Card, version_key

Layer = tuple[str, Mapping[str, Any]]


class Layered(NamedTuple):
    settings: Settings
    origins: dict[str, str]  # setting -> where it was set; defaults are left out


def settings_for(inventory: Inventory, host: Host | None = None, cards: Sequence[Card] = ()) -> Layered:
    """The settings of a PC with these cards. Without a host, those of a PC in no room."""
    groups = [name for name in (host.groups if host else ()) if not name.startswith(CARD_GROUP_PREFIXES)]
    if cards:
        oldest = min(cards, key=lambda card: version_key(card.capability))
        groups += [f"arch_{oldest.architecture}", *reversed(oldest.groups)]
    layers: list[Layer] = [("group_data/all.py", inventory.get_data())]
    layers += [_group_layer(inventory, name) for name in groups if name != "all"]
    if host:
        layers.append((f"the row of {host.name}", inventory.get_host_data(host.name)))
    return merge([*layers, ("--data", inventory.get_override_data())])


def check_card_files(inventory: Inventory, catalog: Catalog) -> None:
    """Validates the files for GPU models, which apply only once a PC has been surveyed."""
    for name in inventory.group_data:
        if not name.startswith(CARD_GROUP_PREFIXES) or (inventory.groups.get(name) and not inventory.group_data[name]):
            continue
        if not catalog.is_card_group(name):
            hint = _did_you_mean(name, catalog.card_groups()) or "name it like gpu_rtx_3060.py or arch_pascal.py"
            raise GpulabError(f"group_data/{name}.py names no known card", hint, code="bad-setting")
        merge([("group_data/all.py", inventory.get_data()), _group_layer(inventory, name)])


def merge(layers: Iterable[Layer]) -> Layered:
    """Later layers win."""
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, data in layers:
        for name, value in data.items():
            if not name.startswith(("_", "ssh_")):
                values[name], origins[name] = value, origin
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        raise _explain(error, origins, Settings.model_fields) from None
    for env in settings.envs:
        try:
            settings.env(env)
        except ValidationError as error:
            origin = f"the env `{env}` in {origins['envs']}"
            raise _explain(error, dict.fromkeys(settings.envs[env], origin), EnvSettings.model_fields) from None
    return Layered(settings, origins)


def _group_layer(inventory: Inventory, name: str) -> Layer:
    return f"group_data/{name}.py", inventory.get_group_data(name)


def _did_you_mean(name: str, known: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(name.lower(), list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else None


def _explain(error: ValidationError, origins: Mapping[str, str], known: Iterable[str]) -> GpulabError:
    # Never shows the value: it may be a password, or a proxy URL that holds one.
    problem = error.errors()[-1]
    name = str(problem["loc"][0])
    origin = origins.get(name, "the settings")
    if problem["type"] != "extra_forbidden":
        part = "".join(f"[{key!r}]" for key in problem["loc"][1:] if str(key).isidentifier())
        reason = problem["msg"].removeprefix("Value error, ")
        if origin == "--data" and "in quotes" in reason:
            reason += f""", as in --data '{name}="3.10"'"""
        return GpulabError(f"`{name}{part}` in {origin} is not valid", reason, code="bad-setting")
    if "password" in name.lower() and not name.lower().endswith(("env", "file")):
        hint = "pyinfra would print it with --debug; use GPULAB_PASSWORD, `winrm_password_file` or the keyring"
        return GpulabError(f"`{name}` in {origin}: a password cannot be a setting", hint, code="bad-setting")
    hint = _did_you_mean(name, known) or "group_data/all.py lists every setting; start names of your own with `_`"
    return GpulabError(f"`{name}` in {origin} is not a setting", hint, code="bad-setting")
