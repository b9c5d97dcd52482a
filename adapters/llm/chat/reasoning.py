"""The fields in which servers send reasoning, and want it back with the calls that it led to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ....domain.base import JsonObject, storable_json
from ....domain.llm.messages import Message
from ....domain.llm.replies import as_object, as_objects, as_text
from ..markup import joined

FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")

_TEXT_OF = {"reasoning.text": "text", "reasoning.summary": "summary"}
# What Google documents for calls that its model did not make.
_NO_SIGNATURE: JsonObject = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass
class _Detail:
    fields: JsonObject
    text: list[str] = field(default_factory=list[str])

    def goes_on_in(self, fragment: JsonObject) -> bool:
        """A block of text is streamed in fragments, and its signature, which comes last, covers them all."""
        return (
            as_text(fragment.get("type")) in _TEXT_OF
            and all(self.fields.get(key) == fragment.get(key) for key in ("type", "index"))
            and not (self.fields.get("signature") and fragment.get("text"))
        )


class ReasoningFields:
    """Collects the reasoning fields of a reply's deltas."""

    def __init__(self) -> None:
        self._texts: dict[str, list[str]] = {}
        self._details: list[_Detail] = []
        self._extra: JsonObject = {}
        self._shown = ""

    def add(self, delta: JsonObject, *, whole: bool) -> str:
        """The text to show. Servers send the same one in several fields, so only the first field counts."""
        said = {name: text for name in FIELDS[:2] if isinstance(text := delta.get(name), str)}
        for name, text in said.items():
            self._texts.setdefault(name, []).append(text)
        details = [self._add_detail(fragment, whole=whole) for fragment in as_objects(delta.get("reasoning_details"))]
        said["reasoning_details"] = "".join(details)
        self._extra |= as_object(delta.get("extra_content"))
        self._shown = self._shown or next((name for name, text in said.items() if text), "")
        return said.get(self._shown, "")

    def _add_detail(self, fragment: JsonObject, *, whole: bool) -> str:
        if whole or not (self._details and self._details[-1].goes_on_in(fragment)):
            self._details.append(_Detail(dict(fragment)))
        detail = self._details[-1]
        detail.fields |= {key: value for key, value in fragment.items() if value and not detail.fields.get(key)}
        detail.text.append(as_text(fragment.get(_TEXT_OF.get(as_text(fragment.get("type")), ""))))
        return detail.text[-1]

    def fields(self) -> JsonObject:
        """As a whole reply would have had them."""
        fields: JsonObject = {name: joined(parts) for name, parts in self._texts.items()}
        for detail in self._details:
            if any(detail.text):
                detail.fields[_TEXT_OF[as_text(detail.fields["type"])]] = joined(detail.text)
        if self._details:
            fields["reasoning_details"] = [detail.fields for detail in self._details]
        if self._extra:
            fields["extra_content"] = self._extra
        return as_object(storable_json(fields))


def with_stand_in(message: Message, name: str) -> Message:
    """A message for a server that insists on a field of its own, even on calls that another server made."""
    if not (calls := message.calls):
        return message
    if name != "extra_content":
        return message if message.reasoning.get(name) else message.with_reasoning(message.reasoning | {name: " "})
    if calls[0].extra.get(name):
        return message
    signed = calls[0].model_copy(update={"extra": calls[0].extra | {name: _NO_SIGNATURE}})
    return message.with_calls([signed, *calls[1:]])


def with_signed_ids(messages: Sequence[Message]) -> list[Message]:
    """OpenRouter finds the call that Gemini signed, a turn's first, by its id. So that call gets its old id back."""
    result: list[Message] = []
    used: set[str] = set()
    own = signed = ""
    for message in messages:
        if own and message.call_id == own:
            message, own = Message.result(signed, message.text, message.images), ""
        elif (id := _signed_id(message)) and id not in {*used, *(call.id for call in message.calls)}:
            first, *others = message.calls
            own, signed = first.id, id
            used.add(id)
            message = message.with_calls([first.model_copy(update={"id": id}), *others])
        result.append(message)
    return result


def _signed_id(message: Message) -> str:
    for detail in as_objects(message.reasoning.get("reasoning_details")):
        if detail.get("type") == "reasoning.encrypted" and as_text(detail.get("format")).startswith("google-gemini-"):
            return as_text(detail.get("id")) if message.calls else ""
    return ""
