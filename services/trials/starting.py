"""Estimating a trial, starting it or carrying it on, and cancelling it."""

from ...adapters.postgres import missions
from ...adapters.postgres.trials import cases, rows
from ...adapters.postgres.trials.rows import NewTrial, TrialRow
from ...authoring.app import App
from ...domain.errors import NotFound, Refused
from ...domain.missions.changes import Ended
from ...domain.missions.request import MissionKey
from ...domain.trials.budget import budget_for, judging, total, why_spent
from ...domain.trials.order import USUAL_CONCURRENCY, TrialOrder, TrialSpec
from ...domain.trials.scoring import Rubric
from ...domain.trials.view import Candidate, Estimate, TrialBudget, TrialSpend
from ..missions import liveness
from ..stores import Stores
from . import originals
from .candidates import TrialCode, spec_of
from .originals import Chosen


async def get(stores: Stores, org: str, id: str) -> TrialRow:
    if not (trial := await rows.find(stores.db, org, id)):
        raise NotFound(f"org {org!r} has no trial {id!r}: `perdure trial list` shows the ones that it has")
    return trial


async def estimate(
    stores: Stores, org: str, code: TrialCode, spec: TrialSpec, order: TrialOrder
) -> tuple[Chosen, Estimate]:
    chosen = await originals.choose(stores, org, spec.candidate.app, order)
    own = code.app.scorers if isinstance(code.app, App) else ()
    rubrics = {each.name for each in (*own, *spec.rubrics) if isinstance(each, Rubric)}
    groups = [*await originals.calls_of(stores, org, chosen), *judging(len(chosen.ids), len(rubrics))]
    spend = total(code.priced(groups, order.model))
    return chosen, Estimate(cases=len(chosen.ids), matched=chosen.matched, spend=spend)


async def start(stores: Stores, org: str, id: str, code: TrialCode, order: TrialOrder) -> TrialRow:
    """Workers do the rest. A trial that is joined keeps the cases that it chose at first."""
    spec = await spec_of(stores, org, code, order)
    if not await rows.find(stores.db, org, id):
        chosen, expected = await estimate(stores, org, code, spec, order)
        if order.max_cost and code.profiles and expected.spend.unpriced_calls:
            raise Refused(
                "max_cost needs prices, and one of the trial's models has none: set its input_price and "
                "output_price, or set max_tokens in place of max_cost"
            )
        new = NewTrial(
            org=org,
            id=id,
            spec=spec,
            selection=order.identity,
            dataset=chosen.dataset,
            estimate=expected,
            namespace=await stores.temporal.namespace_id(),
            task_queue=code.task_queue(org, id),
            concurrency=order.concurrency,
            budget=budget_for(order.budget, expected.spend),
        )
        async with stores.db.connection(org) as connection, connection.transaction():
            if await rows.add(connection, new):
                await cases.add(connection, org, id, chosen.ids)
    trial = await get(stores, org, id)
    _check_same(trial, spec, order.identity, standing=False)
    concurrency = order.concurrency if "concurrency" in order.model_fields_set else trial.concurrency
    return await _carry_on(stores, trial, order.budget, concurrency)


async def open_standing(
    stores: Stores, org: str, id: str, candidate: Candidate, task_queue: str, budget: TrialBudget
) -> TrialRow:
    """A trial with no cases, which runs those that `cases.add` gives it. Opening it again replaces its budget."""
    new = NewTrial(
        org=org,
        id=id,
        spec=TrialSpec(candidate=candidate),
        standing=True,
        estimate=Estimate(cases=0, matched=0, spend=TrialSpend()),
        namespace=await stores.temporal.namespace_id(),
        task_queue=task_queue,
        concurrency=USUAL_CONCURRENCY,
        budget=budget_for(budget, None),
    )
    async with stores.db.connection(org) as connection:
        await rows.add(connection, new)
    trial = await get(stores, org, id)
    _check_same(trial, new.spec, "", standing=True)
    return await _carry_on(stores, trial, budget, trial.concurrency)


def _check_same(trial: TrialRow, spec: TrialSpec, selection: str, *, standing: bool) -> None:
    """Cases that ran on two candidates would add up to a report about neither."""
    differs = [name for name, value in spec.candidate if value != getattr(trial.spec.candidate, name)]
    differs += [
        name for name in ("rubrics", "live_reads", "stand_ins") if getattr(spec, name) != getattr(trial.spec, name)
    ]
    if selection not in ("", trial.selection) or standing != trial.standing:
        differs.append("Missions")
    if differs:
        raise Refused(
            f"the id {trial.id!r} already belongs to a different trial (they differ in: {', '.join(differs)}): "
            "choose another id"
        )


async def _carry_on(stores: Stores, known: TrialRow, given: TrialBudget, concurrency: int) -> TrialRow:
    """One that was cancelled or ran out of budget goes on too, if the budget now has room."""
    namespace = await stores.temporal.namespace_id()
    async with rows.locked(stores.db, known.org, known.id) as (connection, trial):
        if trial and trial.status != "completed":
            budget = trial.budget if given == TrialBudget() else given
            if trial.status == "running" or not why_spent(budget, trial.total):
                await rows.carry_on(connection, trial, budget, concurrency, namespace)
    return await get(stores, known.org, known.id)


async def cancel(stores: Stores, org: str, id: str) -> TrialRow:
    """It needs no worker, since a hosted trial may have none left."""
    await get(stores, org, id)
    async with rows.locked(stores.db, org, id) as (connection, trial):
        if trial and trial.status == "running":
            await rows.end(connection, trial, "cancelled")
        under_way = await cases.under_way(connection, trial) if trial else []
    for case in under_way:
        await end_mission(stores, MissionKey(org=org, id=case.current_mission))
        await cases.move(stores.db, await get(stores, org, id), case, "pending")
    return await get(stores, org, id)


async def end_mission(stores: Stores, key: MissionKey) -> None:
    """A trial Mission has no effect that could be left half done."""
    if (row := await missions.find(stores.db, key)) and not row.ended_at:
        why = "its trial was cancelled"
        await liveness.close(stores, row, why, Ended(status="cancelled", by="trial"))
        await stores.temporal.terminate(key.workflow_id, why)
