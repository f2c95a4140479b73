"""`gpulab stack`: which versions go together on a card."""

import gc
import json
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from gpulab.errors import GpulabError
from gpulab.settings import Settings
from gpulab.stack import Stack, load_catalog, resolve

_CARD_FIELDS = {"pci_id", "name", "architecture", "capability", "kind"}


@click.command("stack")
@click.option(
    "--gpu",
    "gpus",
    metavar="ID|NAME",
    multiple=True,
    required=True,
    help='10de:1c81 or "GTX 1050"; repeat it for each card in the PC.',
)
@click.option("--driver", metavar="V", help="This driver is installed and stays.")
@click.option("--torch", metavar="V", help="The torch release, such as 2.5.1.")
@click.option("--torch-cuda", metavar="V", help="torch's CUDA build, such as 12.6.")
@click.option("--torch-source", type=click.Choice(["pip", "conda"]), help="Take torch as a wheel or from conda.")
@click.option("--cuda-toolkit", metavar="V", help="The system CUDA toolkit, or `none`.")
@click.option("--cudnn", metavar="V", help="The system cuDNN, or `none`.")
@click.option("--python", metavar="V", help="The Python version, such as 3.12.")
@click.option("--compute-capability", metavar="V", help="For a PCI id that is newer than the catalog, such as 12.0.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(gpus: tuple[str, ...], driver: str | None, as_json: bool, **options: str | None) -> None:
    """Show the driver, CUDA, cuDNN, Python and torch for a card, and why."""
    # The garbage collector would scan every imported object, while the catalog loads and again at exit.
    gc.freeze()
    catalog = load_catalog(Path.cwd())
    installed = None if driver in ("auto", "keep") else driver
    settings = _settings(options | {"driver": driver if installed is None else "keep"})
    cards = [catalog.find_card(text, settings.compute_capability) for text in gpus]
    stack = resolve(catalog, cards, settings, installed)
    click.echo(json.dumps(_as_json(stack), indent=2) if as_json else _as_text(stack))


def _settings(options: dict[str, str | None]) -> Settings:
    try:
        return Settings.model_validate({name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise GpulabError(
            f"`{options[name]}` is not a value for --{name.replace('_', '-')}",
            first["msg"].removeprefix("Value error, "),
        ) from None


def _as_json(stack: Stack) -> dict[str, Any]:
    (env,) = stack.envs.values()
    return {
        "format_version": 1,
        "cards": [card.model_dump(include=_CARD_FIELDS) for card in stack.cards],
        "driver": stack.driver.version,
        "driver_minimum": stack.driver.minimum,
        "driver_below": stack.driver.below,
        "cuda_toolkit": stack.toolkit.version if stack.toolkit else None,
        "cudnn": stack.cudnn.version if stack.cudnn else None,
        **env.model_dump(include={"python", "torch", "torch_cuda", "torchvision", "constraints"}),
        "reasons": stack.reasons,
    }


def _as_text(stack: Stack) -> str:
    cards = [
        f"{card.name} ({card.pci_id}): {card.architecture.title()}, compute capability {card.capability}, {card.kind}"
        for card in stack.cards
    ]
    parts = [reason.partition(": ") for reason in stack.reasons]
    width = min(30, max(len(part) for part, _, _ in parts))
    return "\n".join([*cards, "", *(f"  {part:<{width}}  {why}" for part, _, why in parts)])
