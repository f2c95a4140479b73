"""`gpulab bundle`."""

from contextlib import suppress
from pathlib import Path

import click
import pyinfra_cli  # noqa: F401  (gevent must patch the standard library before requests is imported)

from gpulab.base.text import one_line
from gpulab.base.text import pcs as number_of_pcs
from gpulab.bundle.archive import check_target, write_zip
from gpulab.bundle.contents import Contents
from gpulab.bundle.of_a_pc import take
from gpulab.commands.options import INVENTORY, limit_option
from gpulab.commands.which_pcs import means_this_pc
from gpulab.errors import GpulabError
from gpulab.lab.opening import open_lab
from gpulab.language import tr
from gpulab.own_pc.doctor import to_examine
from gpulab.own_pc.windows import this_account
from gpulab.pc.pc import ManagedPc, pc_of
from gpulab.rollout.parallel import look_at_all
from gpulab.transport.passwords import password_for

_MOST_PROBLEMS_SHOWN = 10


@click.command(
    help=tr(
        "Write one zip for a bug report, without passwords or users' names. Changes nothing on the PCs.\n\n"
        "Outside a lab folder it is about this PC."
    )
)
@click.argument("inventory", required=False)
@limit_option
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), default="gpulab-bundle.zip", help=tr("The zip to write.")
)
def command(inventory: str | None, limit: tuple[str, ...], output: Path) -> None:
    check_target(output)
    contents = Contents()
    contents.learn_from_the_environment()
    if means_this_pc(inventory, limit):
        pcs = [to_examine(this_account())]
        contents.add_lab_files(pcs[0].lab.folder, None)
    else:
        pcs = _of_the_lab(contents, inventory or INVENTORY, limit)
    for pc, taken in look_at_all(pcs[0].lab, pcs, take).items() if pcs else ():
        contents.add_pc(pc, taken)

    write_zip(output, contents.scrubbed())
    for problem in contents.problems[:_MOST_PROBLEMS_SHOWN]:
        click.echo("warning: " + tr("the bundle notes this problem: {problem}", problem=one_line(problem)), err=True)
    surveys = sum(path.endswith("/survey.json") for path in contents.files)
    click.echo(
        tr(
            "Wrote {output}, with surveys of {pcs}. Passwords are taken out and users' names are replaced.\n"
            "It still has the PCs' names and addresses, and lists their programs. Look through it before you send it.",
            output=output,
            pcs=number_of_pcs(surveys),
        ),
        err=True,
    )


def _of_the_lab(contents: Contents, inventory: str, limit: tuple[str, ...]) -> list[ManagedPc]:
    """A lab that does not open needs a bug report too."""
    try:
        lab = open_lab(inventory, limit, with_passwords=False)
    except GpulabError as error:
        if error.code == "bad-input":
            raise
        contents.problems.append(f"{error.message} ({error.code})")
        contents.add_lab_files(Path.cwd(), None)
        return []
    contents.add_settings("settings.json", lab.settings_for(None))
    contents.add_lab_files(lab.folder, [host.name for host in lab.hosts])
    for settings in lab.winrm_settings(lab.hosts):
        with suppress(GpulabError):  # each PC will say so
            contents.secrets.append(password_for(settings, lab.folder))
    return [pc_of(lab, host) for host in lab.hosts]
