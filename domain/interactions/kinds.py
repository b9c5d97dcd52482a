"""The kinds of Interaction: how each is answered, and what each answer does.

To add a kind, name it in `Kind`, give it a row in `KINDS`, and write the code that opens it. An option's word has no
meaning by itself: the rest of Perdure asks `action_of`.
"""

from dataclasses import dataclass
from typing import Literal

InteractionKind = Literal["question", "approval", "plan", "unknown_effect", "budget", "credit", "auth", "review"]

Action = Literal[
    # The Task that asked reads these five. Where the whole Mission asked, `inform` adds the text to its goal.
    "inform",
    "proceed",
    "refuse",
    "confirm_effect",
    "repeat_effect",
    # These change the Mission's state. A plan that is rejected with a note is planned again.
    "approve_plan",
    "reject_plan",
    "grant_budget",
    "finish_early",
    "top_up",
]


@dataclass(frozen=True)
class OptionSpec:
    word: str
    action: Action
    label: str
    outcome: str = "Answered"
    """What the console says once it has been chosen."""
    short_label: str | None = None
    """For an editor's dialog, where `label` is too long."""
    takes_note: bool = False
    """Words may follow it. Where nothing would read them, they could be a condition, so they are refused."""
    unsafe_default: str | None = None
    """Why an Interaction may not expire to this option."""
    unsafe_default_note: str | None = None
    """Why it may not expire to this option with a note."""

    @property
    def declines(self) -> bool:
        """Whether it lets nothing more happen. `repeat_effect` does not: dismissing a dialog must never run a call."""
        return self.action in ("refuse", "reject_plan", "finish_early")


@dataclass(frozen=True)
class KindSpec:
    title: str
    options: tuple[OptionSpec, ...] = ()
    """A kind with none takes any text."""
    takes_arguments: bool = False
    """A call's edited arguments are an answer too, and count as the approving option."""
    scopes: tuple[Literal["start", "approve"], ...] = ("approve",)
    """An API key needs one of these to answer."""
    withdrawn_by_guidance: bool = False
    """It is about a reply that new guidance makes stale."""
    outlives_goal: bool = False
    """It holds the whole Mission, and stays open when the goal is revised."""
    asks_for_credentials: bool = False
    suggests_first: bool = True
    """The console puts the first option forward."""
    note_label: str | None = None
    """The console's name for the note that may follow an option. None where nothing reads a note."""
    note_help: str | None = None
    hint: str | None = None
    """What a terminal shows, if not just the options."""

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(option.word for option in self.options)

    @property
    def takes_text(self) -> bool:
        return not self.options

    def option(self, word: str | None) -> OptionSpec | None:
        return next((option for option in self.options if option.word == word), None)

    def word_for(self, *actions: Action) -> str | None:
        return next((option.word for option in self.options if option.action in actions), None)

    @property
    def approving(self) -> str | None:
        return self.word_for("proceed", "approve_plan")

    @property
    def denying(self) -> str | None:
        return self.word_for("refuse", "reject_plan")

    @property
    def is_decision(self) -> bool:
        """Whether a yes or a no answers it. Credentials take work first, which a yes does not supply."""
        return bool(self.approving and self.denying) and not self.asks_for_credentials


_APPROVE = OptionSpec("approve", "proceed", "Approve", "Approved")
_DENY = OptionSpec("deny", "refuse", "Deny", "Denied", takes_note=True)
_REASON = "Reason, if you deny"

KINDS: dict[InteractionKind, KindSpec] = {
    # A question grants nothing, so whoever may start a Mission may answer one.
    "question": KindSpec("Question", scopes=("start", "approve"), hint="your answer"),
    "approval": KindSpec(
        "Approval",
        (_APPROVE, _DENY),
        takes_arguments=True,
        withdrawn_by_guidance=True,
        note_label=_REASON,
        hint="approve, deny, 'deny: reason', or edited arguments as JSON",
    ),
    "plan": KindSpec(
        "Plan approval",
        (
            OptionSpec("approve", "approve_plan", "Approve", "Approved"),
            OptionSpec(
                "deny",
                "reject_plan",
                "Deny",
                "Denied",
                takes_note=True,
                unsafe_default_note="a plan denied with a reason is planned again, with no bound: "
                "expire to a bare 'deny'",
            ),
        ),
        note_label=_REASON,
        note_help="To have it planned again, deny with a reason. Without one, denying cancels the Mission",
        hint="approve or 'deny: reason'",
    ),
    "unknown_effect": KindSpec(
        "Unknown effect",
        (
            OptionSpec("happened", "confirm_effect", "It happened", "Confirmed as having happened", takes_note=True),
            OptionSpec(
                "not-happened",
                "repeat_effect",
                "It did not happen",
                "Reported as not having happened",
                unsafe_default="'not-happened' would repeat an effect on a guess: expire to 'happened'",
            ),
        ),
        # Whether an effect happened is a matter of fact.
        suggests_first=False,
        note_label="What you found, if it happened",
        note_help="If it did not happen, the call is run again",
    ),
    "budget": KindSpec(
        "Budget spent",
        (
            OptionSpec(
                "more",
                "grant_budget",
                "Grant as much again",
                "More budget granted",
                short_label="Allow more",
                unsafe_default="a budget that expires to 'more' has no bound: expire to 'finish'",
            ),
            OptionSpec("finish", "finish_early", "Finish with what there is", "Told to finish", short_label="Finish"),
        ),
        outlives_goal=True,
    ),
    "credit": KindSpec(
        "Out of credit",
        (OptionSpec("retry", "top_up", "Retry", "Told to try again"),),
        outlives_goal=True,
        hint="retry, once there is credit again",
    ),
    "review": KindSpec("Review", (_APPROVE, _DENY), withdrawn_by_guidance=True, note_label=_REASON),
    "auth": KindSpec(
        "Credentials",
        (
            OptionSpec(
                "retry",
                "proceed",
                "Retry",
                "Told to try again",
                unsafe_default="a request for credentials that expires to 'retry' has no bound: expire to 'deny'",
            ),
            _DENY,
        ),
        asks_for_credentials=True,
        note_label=_REASON,
        hint="retry, once it has credentials, or deny",
    ),
}


def action_of(kind: InteractionKind, choice: str | None) -> Action | None:
    """What an answer does. None if the kind has no such option."""
    spec = KINDS[kind]
    if spec.takes_text:
        return "inform"
    option = spec.option(choice)
    return option.action if option else None
