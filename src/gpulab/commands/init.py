"""`gpulab init`."""

import shutil
from pathlib import Path

import click

from gpulab.base.shipped import shipped
from gpulab.errors import GpulabError

_FOLDERS = ("deploys", "group_data", "inventories", "tests/acceptance")


@click.command()
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
def command(directory: Path) -> None:
    """Make DIRECTORY a lab folder. Files that are already there stay as they are."""
    try:
        for folder in _FOLDERS:
            (directory / folder).mkdir(parents=True, exist_ok=True)
            for source in sorted(shipped(folder).iterdir()):
                target = directory / folder / source.name
                if source.is_file() and not target.exists():
                    shutil.copyfile(source, target)
        if not (directory / ".gitignore").exists():
            (directory / ".gitignore").write_text("__pycache__/\n/depot/\n/reports/\n", encoding="utf-8")
    except OSError as error:
        raise GpulabError(f"cannot write to {directory}: {error.strerror}", "choose a folder of your own") from error
    click.echo(
        f"{directory} is a lab folder. In it:\n"
        "  1. `gpulab enroll` writes the script that opens WinRM on each PC\n"
        "  2. list the PCs in inventories/lab.csv, and look through group_data/all.py\n"
        "  3. pyinfra inventories/lab.py deploys/gpu_torch.py",
        err=True,
    )
