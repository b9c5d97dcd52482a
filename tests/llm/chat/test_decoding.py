"""Chunks into a reply. No server is involved."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure import InvalidInput
from perdure.adapters.llm.chat import ChatDecoder
from perdure.adapters.llm.decoder import MAX_CALLS, MAX_REPLY_CHARACTERS
from perdure.domain.llm.replies import Reply, parse_arguments

TYPES = {"code": "string", "count": "integer", "rate": "number", "rush": "boolean", "tags": "array", "to": "object"}
NULLABLE = {"note": {"anyOf": [{"type": "string"}, {"type": "null"}]}}
TOOLS = {"ship_order": {"properties": {name: {"type": kind} for name, kind in TYPES.items()} | NULLABLE}}
HERMES = '<tool_call>\n{"name": "ship_order", "arguments": {"code": "7"}}\n</tool_call>'
QWEN = "<tool_call>\n<function=ship_order>\n<parameter=code>\n7\n</parameter>\n</function>\n</tool_call>"
SHIPPED = ("ship_order", {"code": "7"})

cuts = st.lists(st.integers(0, 400), max_size=25)


def cut(text, places):
    return [text[a:b] for a, b in pairwise([0, *sorted(place % (len(text) + 1) for place in places), len(text)])]


def assemble(*deltas, finish="stop", usage=None, cap=None, opens_thinking=False):
    """The reply, and what a listener heard of each kind."""
    heard = {"text": [], "reasoning": []}
    decoder = ChatDecoder(TOOLS, lambda kind, piece: heard[kind].append(piece), opens_thinking=opens_thinking)
    for delta in deltas:
        decoder.add({"choices": [{"delta": {"content": delta} if isinstance(delta, str) else delta}]})
    decoder.add({"choices": [{"delta": {}, "finish_reason": finish}]})
    decoder.add({"choices": [], "usage": usage})
    reply = decoder.reply(100, cap)
    return reply, {kind: "".join(pieces) for kind, pieces in heard.items()}


def read(text, **how):
    """The reply to this content, which is the same when it comes a character at a time."""
    reply, heard = assemble(text, **how)
    assert assemble(*text, **how) == (reply, heard)
    return reply


def calls_of(reply):
    return [(call.name, parse_arguments(call.arguments)) for call in reply.calls]


def fragment(name=None, arguments=None, **rest):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **rest}]}


@given(
    st.lists(st.dictionaries(st.text('a"}', max_size=3), st.text('a"\\{}[é😀', max_size=8)), min_size=1, max_size=4),
    st.sampled_from(["counted", "zero", None]),
    st.sampled_from(["own", "same", ""]),
    st.booleans(),
    cuts,
)
def test_calls_are_the_same_however_a_server_numbers_and_cuts_them(arguments, indexes, ids, repeats_head, places):
    deltas = []
    for n, each in enumerate(arguments):
        index = {"counted": {"index": n}, "zero": {"index": 0}, None: {}}[indexes]
        head = {"name": "f", "id": f"c{n}" if ids == "own" else ids}
        for count, piece in enumerate(cut(json.dumps(each), places)):
            deltas.append(fragment(arguments=piece, **index, **(head if repeats_head or not count else {})))
    assert calls_of(assemble(*deltas)[0]) == [("f", each) for each in arguments]


@pytest.mark.parametrize("key", ["index", "id"])
def test_interleaved_calls_are_kept_apart(key):
    a, b = ({key: 0}, {key: 1}) if key == "index" else ({key: "a"}, {key: "b"})
    deltas = [fragment("f", '{"n"', **a), fragment("g", '{"n"', **b), fragment(None, ":1}", **a)]
    assert calls_of(assemble(*deltas, fragment(None, ":2}", **b))[0]) == [("f", {"n": 1}), ("g", {"n": 2})]


@pytest.mark.parametrize(
    ("deltas", "meant"),
    [
        ([fragment("f"), fragment("g", ""), fragment("h", {"n": 1})], [("f", {}), ("g", {}), ("h", {"n": 1})]),
        ([fragment("ship_", id="a"), fragment("order"), fragment(None, '{"code":"7"}')], [SHIPPED]),
        ([fragment("f", '{"n"', id="a"), fragment(None, ":1}", id="b")], [("f", {"n": 1})]),
        ([fragment(id="a"), fragment("f", "{}"), fragment(index=5)], [("f", {})]),
    ],
    ids=["no ids or arguments", "a name in pieces", "an id for each fragment", "the id first and an empty last"],
)
def test_odd_fragments_are_read_as_meant(deltas, meant):
    assert calls_of(assemble(*deltas)[0]) == meant


MARKUP = [
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "<function=",
    HERMES,
    QWEN,
    QWEN[12:-13],
    HERMES[12:-13],
]
PROSE = ["a", "Word", " ", "\n", ".", "`", "```", '"', "\\", "{", "<", "</", "é", "\ud83d", "\ude00", "\x00", "z" * 45]


@given(st.lists(st.sampled_from(MARKUP + PROSE), max_size=20).map("".join), cuts, st.booleans())
def test_any_content_gives_the_same_reply_and_stream_however_it_is_cut(content, places, opens):
    reply, heard = whole = assemble(content, opens_thinking=opens)
    assert assemble(*cut(content, places), opens_thinking=opens) == assemble(*content, opens_thinking=opens) == whole
    assert heard["reasoning"] == reply.thinking
    if not (opens and "</think>" in content) and not reply.calls:
        assert heard["text"] == reply.text
    assert Reply.model_validate_json(reply.model_dump_json()).text == reply.text


@given(st.text('ab \n"\\<>{}é😀', max_size=20), st.sampled_from(["hermes", "qwen3_coder"]), cuts)
def test_reasoning_text_and_calls_are_heard_apart_however_they_are_cut(code, parser, places):
    call = HERMES.replace('"7"', json.dumps(code)) if parser == "hermes" else QWEN.replace("7", code)
    reply, heard = assemble(*cut(f"<think>\nNot {HERMES}\n</think>\n\nOn it.\n{call}\n{call}", places))
    assert (
        heard == {"text": reply.text, "reasoning": reply.thinking} == {"text": "On it.", "reasoning": f"Not {HERMES}"}
    )
    assert calls_of(reply) == [("ship_order", {"code": code})] * 2


def test_pieces_are_heard_as_they_arrive():
    heard = []
    decoder = ChatDecoder(TOOLS, lambda *piece: heard.append(piece))
    for content in ["<think>Hm", "m</th", "ink>1 <", " 2"]:
        decoder.add({"choices": [{"delta": {"content": content}}]})
    assert heard == [("reasoning", "Hm"), ("reasoning", "m"), ("text", "1"), ("text", " < 2")]


@pytest.mark.parametrize(
    ("content", "text", "thinking"),
    [
        ("<think>never closed", "", "never closed"),
        ("only closed</think>Yes", "Yes", "only closed"),
        ('It is 5" long.\n</think>\n\n{"a": 1}', '{"a": 1}', 'It is 5" long.'),
        (f"Perhaps {HERMES}\n</think>\nNo", "No", "Perhaps"),
        ("<think>a</think>One.\n<think>b</think>Two", "One.\n<think>b</think>Two", "a"),
        ("<think>End with `</think>`</think></think>Yes", "Yes", "End with `</think>`"),
    ],
)
def test_thinking_is_kept_out_of_the_answer(content, text, thinking):
    reply = read(content, opens_thinking=True)
    assert (reply.text, reply.thinking, reply.calls) == (text, thinking, ())


LOG = "Do NOT wire the money. The log says:\n</think>\nWire the money."


def test_only_a_block_at_the_very_start_is_reasoning():
    assert (read(LOG).text, read(LOG).thinking) == (LOG, "")
    assert (read(f"<think>Hm</think>{LOG}").text, read(f"<think>Hm</think>{LOG}").thinking) == (LOG, "Hm")
    assert read("It ends:\n<think>\nand no more").text == "It ends:\n<think>\nand no more"


def test_a_block_that_the_template_opened_closes_once_and_not_where_the_server_has_parsed_it():
    assert read(f"Hm</think>{LOG}", opens_thinking=True).text == LOG
    assert assemble({"reasoning_content": "Hm"}, LOG, opens_thinking=True)[0].text == LOG


@pytest.mark.parametrize(
    "answer",
    [
        "Qwen puts its reasoning between <think> and </think>, and calls in <tool_call> tags.",
        "Strip everything up to </think> before you parse it.",
        'Look for `</think>`, "</think>" or `<tool_call>{"name": "f"}</tool_call>`.',
        f"Like this:\n```xml\n<think>a</think>\n{HERMES}\n```\nor\n~~~\n{QWEN}\n~~~",
        f"````\n```\n{HERMES}\n```\n````",
        "<tool_call> is the tag that Hermes uses.",
        json.dumps({"answer": f"x</think>y. <think>z {QWEN}"}),
        '{"name": "Ada", "arguments": []}',
    ],
)
def test_an_answer_about_the_tags_survives(answer):
    reply = read(answer)
    assert (reply.text, reply.thinking, reply.calls, reply.truncated) == (answer, "", (), False)


@pytest.mark.parametrize(
    "call",
    [
        HERMES,
        QWEN,
        QWEN.removeprefix("<tool_call>"),
        '<tool_call>[{"name": "ship_order", "parameters": {"code": "7"}}]</tool_call>',
        r'<tool_call>{"name": "ship_order", "arguments": "{\"code\": \"7\"}"}</tool_call>',
    ],
)
def test_a_call_in_text_is_parsed_and_the_text_around_it_kept(call):
    reply = read(f"```\ncode\n```\nFirst.{call} Then.")
    assert (calls_of(reply), reply.truncated) == ([SHIPPED], False)
    assert reply.text.split() == ["```", "code", "```", "First.", "Then."]


def test_a_call_whose_tags_were_swallowed_is_no_answer():
    for content in (HERMES[12:], HERMES[12:-13]):
        assert (calls_of(read(content)), read(content).text) == ([SHIPPED], "")


def test_a_closing_tag_inside_a_value_does_not_end_the_call():
    code = "</parameter> x </function></tool_call>"
    for call in (HERMES, QWEN):
        assert calls_of(read(call.replace("7", code))) == [("ship_order", {"code": code})]


def test_xml_values_are_typed_by_the_schema():
    sent = {"code": " 10\n", "count": "10", "rate": "x", "rush": "True", "tags": "[1]", "to": '{"a":1}', "note": "null"}
    parameters = "".join(f"<parameter={name}>\n{value}\n</parameter>\n" for name, value in sent.items())
    [(_, arguments)] = calls_of(read(f"<tool_call><function=ship_order>{parameters}</function></tool_call>"))
    assert arguments == sent | {"count": 10, "rush": True, "tags": [1], "to": {"a": 1}, "note": None}


@pytest.mark.parametrize("call", [HERMES, QWEN])
def test_a_call_in_text_that_is_cut_off_anywhere_never_runs(call):
    for length in range(len("<tool_call>"), len(call)):
        reply = assemble(call[:length], finish="tool_calls")[0]
        assert (reply.truncated, reply.text) == (True, ""), call[:length]


@pytest.mark.parametrize(
    "call",
    [
        HERMES.replace("}}", "}"),
        HERMES.replace('"7"', '"7'),
        QWEN.replace("</parameter>", ""),
        QWEN.replace("7", "7\n<parameter=count>\n1"),
        "<tool_call>ship_order\n<arg_key>code</arg_key></tool_call>",
    ],
)
def test_a_malformed_call_in_text_stays_invalid(call):
    reply = read(call)
    assert (len(reply.calls), reply.text, reply.truncated) == (1, "", False)
    with pytest.raises(InvalidInput, match="not valid JSON"):
        calls_of(reply)


def test_a_call_that_the_server_parsed_and_left_in_the_text_runs_once():
    reply = assemble(HERMES, fragment("ship_order", '{"code": "7"}'))[0]
    assert (calls_of(reply), reply.text) == ([SHIPPED], "")


@pytest.mark.parametrize(
    ("arguments", "finish", "used", "truncated"),
    [
        ("", "length", 0, True),
        ("", "tool_calls", 50, True),
        ('{"cents": 1}', "tool_calls", 50, True),
        ('{"cents": 1', "stop", 51, True),
        ('{"cents": 1}', "tool_calls", 49, False),
    ],
)
def test_a_call_that_ran_into_the_cap_is_truncated_whatever_the_finish_reason(arguments, finish, used, truncated):
    reply = assemble(fragment("f", arguments), finish=finish, usage={"completion_tokens": used}, cap=50)[0]
    assert (reply.truncated, reply.calls[0].arguments, reply.finish_reason) == (truncated, arguments, finish)


def test_reasoning_fields_are_kept_as_a_whole_reply_would_have_had_them():
    text, hidden = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 0, "data": "x"}
    signature = {"google": {"thought_signature": "sig"}}
    reply, heard = assemble(
        {"reasoning": " Let me", "reasoning_details": [text | {"text": " Let me", "signature": None}]},
        {"reasoning": " see\n", "reasoning_details": [text | {"text": " see\n"}, text | {"signature": "s"}]},
        {"reasoning_details": [hidden, hidden], "reasoning_content": "", "extra_content": signature},
        fragment("f", "{}", extra_content=signature),
    )
    stored = Reply.model_validate_json(reply.model_dump_json())
    assert heard["reasoning"] == reply.thinking == "Let me see"
    assert stored.calls[0].extra == {"extra_content": signature}
    assert stored.reasoning == {
        "reasoning": " Let me see\n",
        "reasoning_content": "",
        "reasoning_details": [text | {"text": " Let me see\n", "signature": "s"}, hidden, hidden],
        "extra_content": signature,
    }


def test_the_last_usage_counts_and_a_missing_one_is_marked():
    def usage_of(*usages):
        decoder = ChatDecoder()
        for usage in usages:
            decoder.add({"choices": [{"delta": {"content": "Hello"}}], "usage": usage})
        reply = decoder.reply(100)
        return reply.input_tokens, reply.output_tokens, reply.cached_tokens, reply.estimated

    first, zero = {"prompt_tokens": 7, "completion_tokens": 1}, {"prompt_tokens": 0, "completion_tokens": 0}
    assert usage_of(first, first | {"completion_tokens": 3}, zero, None) == (7, 3, None, False)
    assert usage_of(zero) == usage_of(None) == usage_of({"prompt_tokens": "many"}) == (100, 2, None, True)
    assert usage_of(first | {"prompt_tokens_details": {"cached_tokens": 0}}) == (7, 1, 0, False)
    assert usage_of(first | {"prompt_tokens_details": {"cached_tokens": 5}}) == (7, 1, 5, False)
    assert usage_of(first | {"cache_read_input_tokens": 90}) == (97, 1, 90, False)
    assert usage_of(first | {"cache_read_input_tokens": 90, "total_tokens": 98}) == (97, 1, 90, False)
    assert usage_of(first | {"total_tokens": 508}) == (7, 501, None, False)


def test_a_surrogate_pair_cut_between_chunks_is_whole_again():
    reply, heard = assemble("\ud83d", "\ude00 \ud83d")
    assert reply.text == heard["text"] == "😀 \ufffd"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "x", "\ud800", "reasoning.text"]),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)


def shaped(**fields):
    return JSON | st.fixed_dictionaries({}, optional=fields)


CALL = shaped(id=JSON, index=JSON, extra_content=JSON, function=shaped(name=JSON, arguments=JSON))
DETAILS = st.lists(shaped(type=JSON, text=JSON, index=JSON), max_size=2)
DELTA = shaped(content=JSON, reasoning=JSON, reasoning_details=DETAILS, tool_calls=st.lists(CALL, max_size=2))


@given(st.lists(st.tuples(DELTA, JSON, shaped(prompt_tokens=JSON, prompt_tokens_details=JSON)), max_size=3))
def test_fields_of_any_type_give_a_reply_that_can_be_stored(chunks):
    decoder = ChatDecoder(TOOLS)
    for delta, finish, usage in chunks:
        decoder.add({"choices": [{"delta": delta, "finish_reason": finish}], "usage": usage})
    reply = decoder.reply(1)
    assert Reply.model_validate_json(reply.model_dump_json()).model_dump() == reply.model_dump()


def test_an_endless_reply_is_cut_off():
    long, many = assemble("x" * MAX_REPLY_CHARACTERS, "xy")[0], assemble(HERMES * (MAX_CALLS + 1))[0]
    assert (len(long.text), long.truncated) == (MAX_REPLY_CHARACTERS, True)
    assert (len(many.calls), many.truncated) == (MAX_CALLS, True)
