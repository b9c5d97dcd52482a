"""The commands of `perdure webhooks`."""

from typing import Annotated, Any

from typer import Argument, Option

from ..options import JsonOption, OrgOption


def create(
    url: Annotated[str, Argument(metavar="URL", help="Where the events are posted.")],
    event: Annotated[
        list[str] | None,
        Option("--event", metavar="TYPE", help="A type, or a family such as 'mission.*'. Repeatable. Else all."),
    ] = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Make a webhook, and print the secret that verifies its signatures. It is not shown again."""
    from ..execution import execute
    from . import webhooks

    execute(webhooks.create(org, url, event, as_json))


def list_webhooks(org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """List an org's webhooks."""
    from ..output.reporting import report
    from .webhooks import listing

    report(org, as_json, lambda client: client.webhooks.list(), listing, f"Org {org} has no webhooks.")


def delete(webhook: Annotated[str, Argument(metavar="WEBHOOK", help="Its id.")], org: OrgOption = "default") -> None:
    """Delete a webhook with its log. What is pending is not sent."""
    from ..execution import execute
    from . import webhooks

    execute(webhooks.delete(org, webhook))


def deliveries(
    webhook: Annotated[str | None, Option(metavar="ID", help="Only those to this webhook.")] = None,
    mission: Annotated[str | None, Option(metavar="ID", help="Only those of this Mission.")] = None,
    status: Annotated[str | None, Option("--status", metavar="STATUS", help="pending, delivered or failed.")] = None,
    limit: Annotated[int, Option(min=1, max=500, metavar="N", help="The most to list.")] = 50,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Show the delivery log, newest first."""
    from ..output.reporting import report
    from .webhooks import delivery_log

    wanted: dict[str, Any] = {"webhook": webhook, "mission": mission, "status": status, "limit": limit}
    report(org, as_json, lambda client: client.webhooks.deliveries(**wanted), delivery_log, "No delivery matches.")


def redeliver(
    delivery: Annotated[str, Argument(metavar="DELIVERY", help="Its id.")],
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Have a worker send a delivery again, under the same id."""
    from ..output.reporting import report

    said = f"{delivery} is pending again. Any running worker sends it."
    report(org, as_json, lambda client: client.webhooks.redeliver(delivery), lambda _: [said])


COMMANDS = (create, list_webhooks, delete, deliveries, redeliver)
