"""A report of usage as lines of text."""

from ...domain.usage.report import UsageGroup, UsageReport, UsageRow
from ..output.console import Lines, table, text
from ..output.render import count

_FIGURES = ("CALLS", "TOKENS IN", "CACHED", "TOKENS OUT", "COST", "UNPRICED CALLS")


def _label(row: UsageRow, group: UsageGroup) -> str:
    if group == "trial":
        return "yes" if row.trial else "no"
    value = str(getattr(row, group) or "-")
    return value[:12] if group == "release" else value


def _figures(row: UsageRow) -> list[str]:
    counts = (row.model_calls, row.input_tokens, row.cached_tokens, row.output_tokens)
    return [*(f"{each:,}" for each in counts), _cost(row.cost), f"{row.unpriced_calls:,}"]


def _cost(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "<0.0001" if 0 < cost < 0.0001 else f"{cost:,.4f}"


def lines(report: UsageReport) -> Lines:
    head = ["DAY (UTC)" if group == "day" else group.upper() for group in report.by]
    labels = [[_label(row, group) for group in report.by] for row in report.rows]
    labels.append(["Total" if group == report.by[0] else "" for group in report.by])
    figures = [_figures(row) for row in (*report.rows, report.total)]
    widths = [max(map(len, column)) for column in zip(_FIGURES, *figures, strict=True)]

    def aligned(cells: list[str] | tuple[str, ...]) -> list[str]:
        return [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]

    rows = [[*label, *map(text, aligned(cells))] for label, cells in zip(labels, figures, strict=True)]
    return table([*head, *aligned(_FIGURES)], rows)


def warnings(report: UsageReport) -> Lines:
    if not (total := report.total).unpriced_tokens:
        return []
    left_out = f"{count(total.unpriced_calls, 'call')} and {count(total.unpriced_tokens, 'token')}"
    return [f"The cost leaves out {left_out} that had no price. For later calls, see docs/providers.md#prices."]
