"""The report as one self-contained web page."""

import secrets
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import jinja2
from markupsafe import Markup
from rich.cells import cell_len

from gpulab.base.shipped import shipped
from gpulab.base.text import count, duration, name_list, natural_order, printable
from gpulab.report.model import PcReport, Report
from gpulab.report.summary import DEPLOY, by_cause, cause, rerun_commands, totals

_LONGEST_LOG = 8000
_MOST_HINTS = 3


class _Cause(NamedTuple):
    code: str
    pcs: list[PcReport]
    message: str
    messages_differ: bool
    hints: dict[str, list[str]]  # with the PCs that each is for
    commands: list[str]


def render_page(report: Report, rerun: str = DEPLOY, caption: str = "") -> str:
    pcs = sorted(report.pcs, key=lambda pc: (not pc.room, natural_order(pc.room or ""), natural_order(pc.name)))
    rooms: dict[str, list[PcReport]] = {}
    for pc in pcs:
        rooms.setdefault(pc.room or "", []).append(pc)
    times = sorted(moment for pc in pcs if (moment := _moment(pc.checked_at)))
    return _template().render(
        caption=caption,
        nonce=secrets.token_urlsafe(16),
        pcs=pcs,
        longest_name=max((cell_len(pc.name) for pc in pcs), default=0),
        ids={pc.name: f"pc-{number}" for number, pc in enumerate(pcs)},
        rooms=rooms,
        totals=totals(pcs),
        causes=[_describe(code, group, rerun) for code, group in by_cause(pcs).items()],
        period=list(dict.fromkeys(moment.isoformat(timespec="minutes") for moment in times[:1] + times[-1:])),
    )


def _describe(code: str, pcs: list[PcReport], rerun: str) -> _Cause:
    hints: dict[str, list[str]] = {}
    for pc in pcs:
        hints.setdefault(cause(pc).hint, []).append(pc.name)
    differ = len({cause(pc).message for pc in pcs}) > 1
    return _Cause(code, pcs, cause(pcs[0]).message, differ, hints, rerun_commands((pc.name for pc in pcs), rerun))


def _moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _shown_time(text: str) -> str:
    moment = _moment(text)
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else text


def _with_code(text: str) -> Markup:
    """Escapes a message and sets its `quoted` parts as code."""
    parts = printable(text).split("`")
    if len(parts) % 2 == 0:
        parts = [printable(text)]
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        counted=count, duration=duration, name_list=name_list, shown_time=_shown_time, with_code=_with_code
    )
    environment.globals.update(longest_log=_LONGEST_LOG, most_hints=_MOST_HINTS)
    return environment.get_template("report.html.j2")
