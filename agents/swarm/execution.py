"""The turns of the execution phase: analysts fill the queues, and experimenters empty them."""

from phytoflow.agents.swarm import queues
from phytoflow.agents.swarm.designs import ChangeError
from phytoflow.agents.swarm.lab import Lab
from phytoflow.agents.swarm.promotion import next_run
from phytoflow.agents.swarm.roles import Implementation, Review, Suggestion, Suggestions
from phytoflow.store.spaces import Change
from phytoflow.store.swarms import Experiment, Idea, State, Team


def _analysts(state: State, team: Team) -> tuple[str, str]:
    """Who proposes, and who reviews: one from another team, if there is one."""
    own = [name for name in state.analysts if name in team.members]
    author = own[len(state.experiments) % len(own)]
    others = sorted(
        (name for name in state.agents if name != author), key=team.members.__contains__
    )
    critics = [name for name in others if name in state.analysts] or others
    return author, critics[0]


def _suggested(lab: Lab, state: State, team: Team) -> tuple[str, list[Suggestion]]:
    author, _ = _analysts(state, team)
    moment = f"era {len(state.eras)}, experiment {len(state.experiments)}, run {state.runs_used}"
    occasion = f"ideas for {team.name} at {moment}"
    reply = lab.consult(author, occasion, Suggestions, lab.scientists.suggest, team=team)
    return occasion, reply.ideas if reply else []


def _review_and_queue(
    lab: Lab, state: State, team: Team, occasion: str, ideas: list[Suggestion]
) -> None:
    author, critic = _analysts(state, team)
    review = lab.consult(
        critic,
        f"review of {occasion}",
        Review,
        lab.scientists.review,
        team=team,
        ideas=tuple(ideas),
    )
    objections = {each.idea: each.reason for each in review.objections} if review else {}
    with lab.board.editing() as state:
        for number, idea in enumerate(ideas, 1):
            item = queues.enqueue(
                state, team.name, author, Idea(**idea.model_dump(exclude={"change"})), idea.change
            )
            if number in objections and item.status == "queued":
                state.post(
                    critic, "review", f"Against experiment {item.number}: {objections[number]}"
                )
                queues.end(state, item, "rejected", f"{critic} objected: {objections[number]}")


def fill_queues(lab: Lab) -> None:
    """Teams with an empty queue and a free experimenter get new ideas, which are reviewed first."""
    state = lab.board.read()
    busy = {each.claimant for each in state.having("running")}
    queued = {each.team for each in state.having("queued")}
    wanting = [
        team
        for team in state.teams
        if team.name not in queued and set(team.members) & set(state.experimenters) - busy
    ]
    offers = [(team, *_suggested(lab, state, team)) for team in wanting]
    offers = [offer for offer in offers if offer[2]]
    if lab.scientists.is_free and offers:
        # Ideas that cost nothing are not left to go stale in a queue.
        team, occasion, ideas = max(offers, key=lambda offer: offer[2][0].promise)
        offers = [(team, occasion, ideas[:1])]
    for offer in offers:
        _review_and_queue(lab, state, *offer)


def _prepared(lab: Lab, claimed: Experiment) -> None:
    change, generation = claimed.change, lab.board.read().generation
    if not change:
        occasion = f"experiment {claimed.number} on champion {generation}"
        made = lab.consult(
            str(claimed.claimant),
            occasion,
            Implementation,
            lab.scientists.implement,
            experiment=claimed,
        )
        change = made and Change(parameters=made.parameters, edits=made.edits)
    with lab.board.editing() as state:
        if not (item := queues.held(state, claimed)):
            return
        try:
            if change is None:
                queues.end(state, item, "failed", "Its experimenter gave no usable change.")
            elif state.generation != generation and not all(edit.old for edit in change.edits):
                raise ChangeError("a whole file would undo the new champion's gain")
            else:
                queues.attach(state, item, change, lab.arena.space)
        except ChangeError:
            # The champion changed while this was being written.
            item.status, item.change = "queued", None


def conduct(lab: Lab, claimed: Experiment, gpu: str | None) -> None:
    """One claim is one run. An experiment that needs another goes back to the queue."""
    if not claimed.design:
        _prepared(lab, claimed)
    state = lab.board.read()
    if item := queues.held(state, claimed):
        key, seed = next_run(state, item)
        run = lab.notebook.run(key, state.designs[key], seed, gpu)
        with lab.board.editing() as state:
            queues.record(state, claimed, key, run, lab.arena.space)
