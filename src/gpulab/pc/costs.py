"""Asks a PC whose files a repair would meet, so that the plan can name them."""

from gpulab.base.frozen import Frozen
from gpulab.diagnosis.claims import Strangers
from gpulab.diagnosis.costs import claims_of, costs
from gpulab.diagnosis.finding import Repair
from gpulab.pc.observation import Observation
from gpulab.pc.pc import ManagedPc


class _Found(Frozen):
    strangers: list[Strangers] = []


def cost_lines(pc: ManagedPc, seen: Observation, repair: Repair) -> list[str]:
    scope, strangers = pc.scope, {}
    if asked := claims_of(repair, seen.survey, seen.target, all_users=scope.all_users):
        arguments = {"claims": [claim.model_dump() for claim in asked]}
        strangers = {each.path: each for each in pc.session.ask(_Found, "strangers", arguments, seconds=600).strangers}
    found = costs(repair, seen.survey, seen.target, strangers, keeps_old_envs=scope.keeps_old_envs)
    return [each.worded(own_pc=not scope.all_users) for each in found]
