"""The plan: what a deploy would do to each PC, and why."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from gpulab.base.text import name_list
from gpulab.diagnosis.activity import held_back
from gpulab.diagnosis.envs import describe as describe_env
from gpulab.diagnosis.finding import Finding, Step
from gpulab.run.needs import files_for
from gpulab.run.pc import Pc
from gpulab.stack.model import Download

Looked = Mapping[Pc, Sequence[Finding]]
# How to reach a PC says nothing about what it gets, and URLs may hold logins.
_UNSHOWN = ("winrm_", "wake_", "mac", "room")
_ONLY_NAMED = ("mirrors", "proxy", "depot_url")


def blocks(lines_by_name: Mapping[str, Iterable[str]]) -> list[str]:
    """PCs with the same lines share a block."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, own in lines_by_name.items():
        alike.setdefault(tuple(own), []).append(name)
    lines = []
    for (first, *rest), names in alike.items():
        lines += ["", f"{name_list(names)}: {first}", *(f"  {line}" for line in rest)]
    return lines


def refusal_lines(cause: Finding) -> list[str]:
    return [f"{cause.status}, nothing will be changed", f"error: {cause.message}", f"hint: {cause.hint}"]


def describe(looked: Looked) -> str:
    lines = ["Plan", *blocks({pc.name: _lines(pc, findings) for pc, findings in looked.items()})]
    files = {pc: files_for(findings, pc.target) for pc, findings in looked.items() if _goes_on(findings)}
    if any(files.values()):
        pc = next(iter(files))
        missing = [
            file for file in dict.fromkeys(f for each in files.values() for f in each) if not pc.lab.depot.has(file)
        ]
        every = [file for each in files.values() for file in each]
        lines += ["", f"To download: {amount(pc, missing)}. To send to the PCs: {amount(pc, every)}."]
    if names_of_licences := licences(looked):
        lines.append(licence_notice(names_of_licences))
    return "\n".join(lines)


def licences(looked: Looked) -> set[str]:
    found = set()
    for pc, findings in looked.items():
        for finding in findings if _goes_on(findings) else ():
            if finding.step in (Step.DRIVER, Step.TOOLKIT, Step.CUDNN):
                found.add(f"NVIDIA's {finding.step}")
            elif finding.code == "vc-runtime":
                found.add("Microsoft's VC++ runtime")
            elif finding.code in ("conda-missing", "conda-broken"):
                found.add(pc.target.stack.conda_kind.title())
    return found


def licence_notice(names: set[str]) -> str:
    return f"Installing accepts the licence terms of: {', '.join(sorted(names))}."


def _goes_on(findings: Sequence[Finding]) -> bool:
    return not any(finding.refuses for finding in findings)


def _lines(pc: Pc, findings: Sequence[Finding]) -> Iterator[str]:
    if findings and pc.can_be_woken(findings[0].code):
        yield "switched off; it will be woken, and then get what it needs"
        return
    if not _goes_on(findings):
        yield from refusal_lines(findings[0])
        return
    stack = pc.target.stack
    yield " and ".join(card.name for card in stack.cards)
    kept = pc.survey.driver and stack.driver.accepts(pc.survey.driver)
    parts = [f"driver {pc.survey.driver if kept else stack.driver.version}"]
    parts += [f"{name} {part.version}" for name, part in (("CUDA", stack.toolkit), ("cuDNN", stack.cudnn)) if part]
    yield f"stack: {', '.join(parts)}; " + "; ".join(
        f"`{name}` with {describe_env(env)}" for name, env in stack.envs.items()
    )
    for name, origin in pc.origins.items():
        if not name.startswith(_UNSHOWN):
            value = "" if name in _ONLY_NAMED else f" = {getattr(pc.settings, name)!r}"
            yield f"setting: {name}{value}, from {origin.replace(f'the row of {pc.name}', 'the PC list')}"
    repairs = [finding for which in Step for finding in findings if finding.step is which]
    for finding in repairs:
        reason = held_back(finding, findings, pc.survey, pc.settings)
        yield f"later: {finding.action} ({reason.message})" if reason else f"change: {finding.step}: {finding.action}"
        if finding.step is Step.DRIVER and not reason and pc.settings.reboot:
            yield f"change: {Step.REBOOT}: restart the PC, if the installer asks for it"
    for finding in findings:
        if finding.status and not finding.step:
            yield from (f"error: {finding.message}", f"hint: {finding.hint}")
    if not repairs:
        yield "nothing to change"


def amount(pc: Pc, files: Sequence[Download]) -> str:
    sizes = [pc.lab.depot.size_of(file) for file in files]
    known, unknown = sum(size or 0 for size in sizes), sizes.count(None)
    amount = f"{known / 1e9:.1f} GB" if known >= 1e9 else f"{known / 1e6:.1f} MB"
    return f"{amount} and {unknown} files of unknown size" if unknown else amount
