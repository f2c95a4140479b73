"""The stacks that a lab asks for, for `gpulab lock`, `fetch` and `kit`."""

from collections.abc import Sequence
from itertools import product

from gpulab.base.text import name_list
from gpulab.errors import GpulabError
from gpulab.lab.lab import Lab
from gpulab.lab.opening import open_lab
from gpulab.language import tr
from gpulab.pc.demand import Demand, demand_of
from gpulab.pc.observation import SURVEY, find_cards, take_survey
from gpulab.pc.pc import ManagedPc, pc_of
from gpulab.pc.results import as_finding
from gpulab.rollout.parallel import look_at_all
from gpulab.stack.families import family, in_notebooks


def demands(inventory: str, gpus: Sequence[str], limit: Sequence[str]) -> list[Demand]:
    """Those of `gpus`, or else one for each PC that answers."""
    if not gpus:
        return _surveyed(open_lab(inventory, limit))
    if limit:
        raise GpulabError(tr("with --gpu no PC is asked, so --limit would do nothing"), tr("give one of the two"))
    lab = open_lab(None)
    return [demand for text in gpus for demand in named(lab, text)]


def named(lab: Lab, text: str, *, with_notebooks: bool = False) -> list[Demand]:
    """`A+B` is a PC with two cards. The lock goes by id, so a name stands for every id of its model."""
    if members := family(lab.catalog, text):
        everyone = [Demand([card], lab.settings_for(None, [card]).settings, None, for_any_pc=True) for card in members]
        if unfit := [each.cards[0].name for each in everyone if not _has_stack(lab, each)]:
            lab.progress.say("warning: " + tr("no stack fits these settings on {cards}", cards=name_list(set(unfit))))
        # With none left, the first says why.
        return [each for each in everyone if each.cards[0].name not in unfit] or everyone[:1]
    choices = []
    for part in text.split("+"):
        card = lab.catalog.find_card(part, lab.settings_for(None).settings.compute_capability)
        is_an_id = card.pci_id.removeprefix("10de:") in part.lower()
        twins = in_notebooks(lab.catalog, card) if with_notebooks else []
        alike = {each.pci_id: each for each in (*lab.catalog.same_model(card), *twins)}
        choices.append([card] if is_an_id else list(alike.values()))
    pcs = (sorted(cards, key=lambda card: card.pci_id) for cards in product(*choices))
    first, *others = (Demand(cards, lab.settings_for(None, cards).settings, None, for_any_pc=True) for cards in pcs)
    # A later variant may need a newer driver than the pinned one, and the lab need not have it.
    return [first, *(demand for demand in others if _has_stack(lab, demand))]


def _has_stack(lab: Lab, demand: Demand) -> bool:
    try:
        lab.depot.choose(lab.catalog, demand.cards, demand.settings, None)
    except GpulabError:
        return False
    return True


def _surveyed(lab: Lab) -> list[Demand]:
    def survey(pc: ManagedPc) -> Demand | None:
        pc.say(SURVEY)
        try:
            found = find_cards(pc, take_survey(pc))
        except Exception as error:
            lab.progress.say(
                "warning: " + tr("{pc} is left out: {reason}", pc=pc.name, reason=as_finding(error).message)
            )
            return None
        finally:
            lab.progress.waiting(pc.name, tr("surveyed"))
        return demand_of(found, pc.cards, pc.settings, lab.catalog)

    pcs = sorted((pc_of(lab, host) for host in lab.hosts), key=lambda pc: pc.name)
    return [demand for demand in look_at_all(lab, pcs, survey).values() if demand]
