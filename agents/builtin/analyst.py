"""The built-in analyst: open widely, vary the leaders, and blend them before time runs out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from phytoflow.agents.builtin.moves import NAMES, Move, opening, variations
from phytoflow.agents.memory import AnalystView, FinalView
from phytoflow.store.errors import counted, some
from phytoflow.store.studies import Iteration, Member, Proposal, Recommendation, Trial

Weigh = Callable[[Sequence[Trial], int], list[float]]
MAX_MEMBERS = 12
BLEND_SECONDS = 8
"""What its members may have taken in validation, together. It bounds the refit."""
FEW_BLOCKS = 10
IN_CONTENTION = 1.35
"""A model whose loss is over this many times the best is not worth varying."""
RESERVE_SECONDS = 0.7
SAME = 0.002
"""Losses within this share of each other are as good."""


def _members(each: Iteration) -> list[Member]:
    return each.candidate.members if each.candidate else []


def _loss(each: Iteration) -> float:
    return each.trial.loss or 0


def _plan(members: Sequence[Member], blend_of: Sequence[int]) -> str:
    if blend_of:
        parts = zip(members, blend_of, strict=True)
        shares = (
            f"{NAMES[each.model]} of iteration {number} ({each.weight:.0%})"
            for each, number in parts
        )
        return f"Blend {', '.join(shares)}.".replace(" a ", " the ")
    member = members[0]
    settings = ", ".join(f"{name}={value}" for name, value in member.settings.items())
    calls = (
        " ".join([call.name, call.options.get("method", "")]).strip() for call in member.features
    )
    features = some(member.use or dict.fromkeys(calls), 8)
    return f"Fit {NAMES[member.model]}{settings and f' ({settings})'} to {features}."


def _proposal(reasons: str, members: list[Member], blend_of: Sequence[int] = ()) -> Proposal:
    return Proposal(
        reasons=reasons,
        stop=False,
        formulation=members[0].formulation,
        plan=_plan(members, blend_of),
        members=members,
        blend_of=list(blend_of),
    )


def _moves(view: AnalystView, singles: list[Iteration], seconds: float) -> Iterator[Move]:
    advised = {
        call.model_dump_json(): call
        for each in view.history
        if each.critique
        for call in each.critique.features
    }
    yield from opening(view.brief, list(advised.values()))
    leaders = {_members(each)[0].model: each for each in reversed(singles)}
    tries = Counter(member.model for each in view.history for member in _members(each))
    # The best model gets the most attention, but not all of it.
    for parent in sorted(
        leaders.values(),
        key=lambda each: (
            _loss(each) / max(_loss(singles[0]), 1e-12) + 0.015 * tries[_members(each)[0].model]
        ),
    ):
        if _loss(parent) <= IN_CONTENTION * _loss(singles[0]) and parent.trial.seconds < seconds:
            yield from variations(view.brief, parent)


def _family(each: Iteration) -> tuple[object, ...]:
    """Variations of one model err alike, so only the best of them enters a blend."""
    member = _members(each)[0]
    methods = (call.options.get("method") for call in member.features)
    return (
        member.model,
        "relative" in member.settings,
        "top" in member.settings,
        *filter(None, methods),
    )


def _blend(everyone: list[Iteration], weigh: Weigh) -> Proposal | None:
    singles = list({_family(each): each for each in reversed(everyone)}.values())
    for most in range(MAX_MEMBERS, 2, -1):
        weights = weigh([each.trial for each in singles], most)
        if (
            sum(each.trial.seconds for weight, each in zip(weights, singles, strict=True) if weight)
            <= BLEND_SECONDS
        ):
            break
    chosen = sorted(
        ((weight, each) for weight, each in zip(weights, singles, strict=True) if weight),
        key=lambda pair: -pair[0],
    )
    members = [
        _members(each)[0].model_copy(update={"weight": weight, "use": each.trial.features})
        for weight, each in chosen
    ]
    reasons = "Blend the models whose errors differ."
    return (
        _proposal(reasons, members, [each.number for _, each in chosen])
        if len(members) > 1
        else None
    )


def propose(view: AnalystView, weigh: Weigh) -> Proposal:
    singles = sorted(
        (each for each in view.history if not each.trial.error and len(_members(each)) == 1),
        key=_loss,
    )
    blended = any(len(_members(each)) > 1 for each in view.history)
    seconds = view.seconds_left - RESERVE_SECONDS
    quickest = min((each.trial.seconds for each in singles), default=0)
    in_time = seconds > quickest or view.number == 1
    if in_time and not blended and (view.number < view.last or view.last < 4):
        reasons = {each.proposal.reasons for each in view.history if each.proposal}
        tried = [member for each in view.history for member in _members(each)]
        moves = [
            move
            for move in _moves(view, singles, seconds)
            if move[0] not in reasons and move[1] not in tried
        ]
        if moves:
            # With no memory of what was tried, the iteration's number is all there is to go by.
            why, member = moves[(view.number - 1 - len(view.history)) % len(moves)]
            return _proposal(why, [member])
    # Each member of a blend is one more search for auto-sklearn, which blends by itself.
    if (
        singles
        and not blended
        and not view.brief.runner.engine_seconds
        and (blend := _blend(singles, weigh))
    ):
        return blend
    why = (
        "Nothing promising is left to try."
        if in_time and view.number < view.last
        else "The budget has no room for another candidate."
    )
    return Proposal(
        reasons=why, stop=True, formulation=view.brief.problem.outcome.formulations[0], plan=""
    )


def recommend(view: FinalView) -> Recommendation:
    """The squared error chooses, since the score of a few hundred rows is too coarse to."""
    blends = [each for each in view.contenders if len(_members(each)) > 1]
    if blends and view.brief.blocks < FEW_BLOCKS:
        reasons = (
            f"The folds hold only {view.brief.blocks} independent periods or groups, which "
            "is too few "
            "to pick a winner by. A blend of unlike models is the safer choice."
        )
        return Recommendation(iteration=blends[0].number, reasons=reasons)
    best = min(view.contenders, key=_loss)
    equals = [each for each in view.contenders if _loss(each) <= _loss(best) * (1 + SAME)]
    chosen = min(
        equals, key=lambda each: (len(each.trial.features), len(_members(each)), _loss(each))
    )
    rivals = (
        f"Of the {counted(len(view.contenders), 'candidate')} within two standard errors of the "
        "best validation score"
    )
    if len(view.contenders) == 1:
        reasons = "It has the best validation score, by more than two standard errors."
    elif chosen is best:
        reasons = f"{rivals}, it has the smallest errors."
    else:
        reasons = f"{rivals}, it is the simplest of those with the smallest errors."
    return Recommendation(iteration=chosen.number, reasons=reasons)
