"""Pairs each torch on this PC with the Python that imports it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpulab.base.windows_paths import path_key
from gpulab.diagnosis.finding import Finding
from gpulab.diagnosis.survey import InstalledEnv, Survey
from gpulab.own_pc.folders import is_same, search_path
from gpulab.own_pc.pythons import Python, first_with_torch, python_at, sites_of
from gpulab.own_pc.starting import Answer
from gpulab.own_pc.windows import Account


@dataclass
class Verdict:
    env: InstalledEnv  # its prefix is the site, where that is no env's
    python: Python | None  # None if none was found that imports this torch
    site: Path  # the folder that holds torch
    findings: list[Finding] = field(default_factory=list)
    ran: bool = False

    @property
    def works(self) -> bool | None:
        """None where the files show no fault and the check was not run."""
        return False if any(finding.status for finding in self.findings) else (True if self.ran else None)

    @property
    def is_in_its_env(self) -> bool:
        return self.python is not None and self.site == self.python.site


def with_torch(survey: Survey) -> list[InstalledEnv]:
    return list({path_key(env.prefix): env for env in (*survey.conda.envs, *survey.others.envs) if env.torch}.values())


def pair_up(
    account: Account,
    survey: Survey,
    pythons: Sequence[Python],
    loose: Sequence[Path],
    terminals: Python | None,
    ask: Callable[[Python], Answer | None],
) -> list[Verdict]:
    """`loose` are the surveyed sites that are no env's. Many Pythons may share one, and it is judged once."""
    on_path, verdicts, envs = search_path(account, "PYTHONPATH"), [], {}
    for env in with_torch(survey):
        if (site := Path(env.prefix)) not in loose:
            python = python_at(site)
            verdicts.append(Verdict(env, python, site := python.site))
        envs[site] = env
    owners = [verdict.python for verdict in verdicts if verdict.python]
    free = [site for site in envs if all(site != verdict.site for verdict in verdicts)]
    for python in sorted(pythons, key=lambda each: (each != terminals, each.kind not in ("plain", "store"))):
        found = first_with_torch([*on_path, *sites_of(python, account)])
        if python in owners or not (python == terminals or found in free):
            continue
        if answer := ask(python):
            found = next((site for site in envs if answer.torch_site and is_same(site, answer.torch_site)), None)
        if found and found in (envs if python == terminals else free):
            verdicts.append(Verdict(envs[found], python, found))
            free = [site for site in free if site != found]
    # One that hides an env's torch is named with that env.
    hiding = [site for python in owners for site in (*on_path, *sites_of(python, account))]
    return verdicts + [Verdict(envs[site], None, site) for site in free if site not in hiding]
