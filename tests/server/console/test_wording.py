"""The service's messages, as the console words them."""

import ast
import re
from pathlib import Path

import pytest
from browser import browsing, violations
from service import served

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("chromium")]

ROOT = Path(__file__).parents[3]
LAYERS = ["server", "services", "activities", "workflows", "adapters/postgres", "domain"]
COMMAND = re.compile(r"`perdure |--(app|workspace)\b")
WORD = "async (texts) => texts.map((await import('./console/core/wording.js')).forPerson)"

WORDED = {
    "org 'a' has no Mission 'm': `perdure list` shows the ones that it has": "org 'a' has no Mission 'm'",
    "it was closed. `perdure retry m --org a` carries on. It had 2 Tasks.": "it was closed. It had 2 Tasks.",
    "it is live: wait for it, or pass this on with `perdure say`. Then go on": "it is live: wait for it. Then go on",
    "git failed: unknown option --force": "git failed: unknown option --force",
    "It began at 2027-01-01 23:30:00 UTC, and lasts until 23:45:00 UTC": (
        "It began at 2 Jan 2027, 08:30:00, and lasts until 08:45:00"
    ),
}


def messages_with_commands():
    """The source's strings that name a command or a flag, with X for each value that is put in."""
    for path in (path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")):
        if COMMAND.search(source := path.read_text()):
            for node in ast.walk(ast.parse(source)):
                parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                text = "".join(str(part.value) if isinstance(part, ast.Constant) else "X" for part in parts)
                if COMMAND.search(text):
                    yield text


async def test_messages_keep_their_cause_name_no_command_and_have_local_times(model):
    messages = list(messages_with_commands())
    async with served(worker=False) as service, browsing(service.url, timezone_id="Asia/Tokyo") as page:
        assert await page.evaluate(WORD, list(WORDED)) == list(WORDED.values())
        worded = await page.evaluate(WORD, messages)

        await page.evaluate("document.body.append(document.createElement('button'))")
        assert [each.partition(":")[0] for each in await violations(page)] == ["button-name"], "axe-core checks nothing"
    assert len(messages) > 20 and [text for text in worded if not text or COMMAND.search(text)] == []
