"""The tree that the console builds Markdown from."""

import pytest

from perdure.server.console.markdown import parse


def outline(node):
    if isinstance(node, str):
        return node
    inner = "".join(map(outline, node["children"]))
    facts = "".join(f" {value}" for name, value in node.items() if name not in ("tag", "children"))
    return inner if node["tag"] == "div" else f"({node['tag']}{facts}|{inner})"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Late\r\n\r\n**Two** &amp; `a*b`\r\nnext", "(h1|Late)(p|(strong|Two) & (code|a*b)(br|)next)"),
        ("<b onclick=x>raw</b>\n\n<!-- hidden -->", "(p|<b onclick=x>raw</b>)(p|<!-- hidden -->)"),
        ("[pay](javascript:alert(1))", "(p|[pay](javascript:alert(1)))"),
        ("![chart](https://example.com/a.png)", "(p|(img https://example.com/a.png|chart))"),
        ("|a|b|\n|-|-:|\n|x \\| y|2|", "(table|(thead|(tr|(th|a)(th right|b)))(tbody|(tr|(td|x | y)(td right|2))))"),
        # Each of these would lose or change a figure, if Markdown had its way.
        ("2*3*4 and 2**10 - 3**2", "(p|2*3*4 and 2**10 - 3**2)"),
        ("3. third\n7. seventh", "(ol|(li 3|third)(li 7|seventh))"),
        ("[total]: 500", "(p|[total]: 500)"),
        ("> |a|b|\n> |-|-|\n> |1|2|500|", "(blockquote|(pre|> |a|b|\n> |-|-|\n> |1|2|500|))"),
    ],
)
def test_text_is_structured_and_none_of_it_is_lost(text, expected):
    assert outline(parse(text)) == expected


def test_a_text_that_would_make_too_deep_or_large_a_tree_is_left_as_it_is():
    table = "|a" * 250 + "\n" + "|-" * 250 + "\n" + "x\n" * 250
    assert [parse(text) for text in (">" * 5000 + " deep", "*a " * 500 + "b* " * 500, f"{table}\n" * 200)] == [None] * 3
