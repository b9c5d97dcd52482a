"""The work and output of `perdure replay`."""

from ...adapters.config.settings import Settings
from ...domain.base import check_id
from ...services.releases.replay_check import ReplayReport, replay
from ...worker import WORKFLOWS
from ..inputs import app_spec, load_app
from ..output.console import FAILED, command, note, out, out_json, text
from ..output.render import more

_SHOWN = 20


async def run(given: str | None, org: str | None, limit: int, as_json: bool) -> int:
    org = org if org is None else check_id(org, "org")
    report = await replay(load_app(app_spec(given)), Settings(), WORKFLOWS, org, limit)
    if as_json:
        out_json(report)
    else:
        _print_report(report)
    note(*report.warnings)
    if not report.histories:
        note("There were no histories to replay, so none was checked. For a deployment's, give its settings.")
    if report.left_out:
        note(f"Missions past the limit: {report.left_out:,}, of which {report.live_left_out:,} live. Raise --limit.")
    if report.live_of_other_apps:
        note(f"Live Missions of other Apps: {report.live_of_other_apps:,}. To check those, give each App as --app.")
    return 0 if report.passed else FAILED


def _more(total: int) -> list[str]:
    return more(total, _SHOWN, ": --json lists all")


def _print_report(report: ReplayReport) -> None:
    out(
        f"Histories: {report.histories:,} replayed, from {report.missions:,} Missions. {len(report.diverged):,} failed."
    )
    for each in report.diverged[:_SHOWN]:
        state = "live" if each.live else "ended"
        out(f"  {each.workflow_id} ({state}, run {each.run_id})", f"    {' '.join(each.error.split())}")
    if report.diverged:
        remedy = (
            "Keep the Perdure version and the PERDURE_ENCRYPTION_KEY that wrote them until their Missions have ended."
        )
        out(*_more(len(report.diverged)), f"  {remedy}")
    out(f"Live Missions of this App: {report.live_checked:,} checked. {len(report.stranded):,} could not be served.")
    for each in report.stranded[:_SHOWN]:
        out(f"  {each.mission} (org {each.org}, release {each.release[:12]})")
        out(*(f"    {fault}" for fault in each.faults[:_SHOWN]), *(f"  {line}" for line in _more(len(each.faults))))
    if report.stranded:
        first = report.stranded[0]
        retry = command("retry", first.mission, org=first.org, flags=["--current-release"])
        out(*_more(len(report.stranded)))
        out(f"  Keep an old worker until they end or, after the deploy, move each one that waits: {retry}")
    if report.refusal:
        out(f"A worker would not start: {report.refusal}")
    if not report.passed:
        out(text("This code cannot take over.", "bold red"))
