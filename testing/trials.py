"""Failing a test on a trial's report."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..domain.trials.view import TrialReport


def assert_trial(report: "TrialReport", **thresholds: Any) -> None:
    """Fail, and show the cases that differ, unless the report meets the `Thresholds` with these fields.

    By default that takes at least 10 cases, none of which is different or incomplete.
    """
    from ..domain.checks import checked
    from ..domain.trials.thresholds import Thresholds
    from ..domain.trials.wording import case_in_words, is_notable

    __tracebackhide__ = True
    if unmet := checked(Thresholds, thresholds).unmet(report):
        cases = [line for case in report.cases if is_notable(case) for line in case_in_words(case)]
        heading = f"The trial {report.trial.id} does not meet its thresholds:"
        raise AssertionError("\n".join([heading, *(f"- {each}" for each in unmet), "", *cases]).strip())
