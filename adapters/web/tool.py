"""The `fetch_page` tool."""

import asyncio
from collections.abc import Sequence
from ipaddress import ip_network

from ...authoring.context import ToolContext
from ...authoring.media import Media
from ...authoring.tools import Tool, tool
from ...domain.errors import InvalidInput, ToolError, Unavailable
from ...domain.text import clip, storable
from ...domain.tools.media_types import media_type_of
from .page_text import decode_page, html_to_text

_HTML = ("text/html", "application/xhtml+xml")
_SECONDS_TO_READ = 30
_LONGEST_ERROR_PAGE = 500


def fetch_tool(*, allow: Sequence[str] = (), timeout: float = 30) -> Tool[..., object]:
    """Build the `fetch_page` tool, which reads a public web page as text, with its links.

    Args:
        allow: The private addresses and networks that it may also reach, such as `10.1.0.0/16`.
        timeout: Seconds that a page may take to arrive, with all its redirects.
    """
    if not timeout > 0:
        raise InvalidInput("fetch_tool: its timeout must be above 0 seconds")
    try:
        networks = [ip_network(each) for each in ([allow] if isinstance(allow, str) else allow)]
    except ValueError as error:
        raise InvalidInput(f"fetch_tool: {error}: give `allow` addresses or networks, such as '10.1.0.0/16'") from None

    async def fetch_page(url: str, *, ctx: ToolContext) -> str | Media:
        """Read a web page as text, with its links. A PDF or a picture is saved as an artifact."""
        from .. import safe_http

        # A marker in an argument has become its secret by now, and a page can ask an agent to send one.
        if ctx.runtime.hide(url) != url:
            raise ToolError("The URL holds a secret, which this tool sends to nobody. Go on without it.")
        try:
            page = await safe_http.get(url.strip().replace(" ", "%20"), networks, timeout)
        except (InvalidInput, Unavailable) as error:
            raise ToolError(f"The page was not fetched: {error}.") from None
        is_success = 200 <= page.status < 300
        if is_success and media_type_of(page.content):
            return Media(page.content)
        text = await asyncio.to_thread(_text_of, page.content, page.media_type, page.charset, page.url)
        if not is_success:
            said = clip(ctx.runtime.hide(text or ""), _LONGEST_ERROR_PAGE)
            raise ToolError(f"{page.url} answered with the status {page.status}. {said}".strip())
        if text is None:
            return Media(page.content, page.url.partition("?")[0].rpartition("/")[2])
        return f"[{page.url}]\n{text.strip() or 'The page has no text. It may need JavaScript, which is not run.'}"

    return tool(effect="read", timeout=timeout + _SECONDS_TO_READ, retries=0)(fetch_page)


def _text_of(content: bytes, media_type: str, charset: str | None, url: str) -> str | None:
    """None if the content is not text."""
    text = decode_page(content, charset)
    if media_type in _HTML or (not media_type and text.lstrip()[:14].lower().startswith(("<!doctype html", "<html"))):
        return storable(html_to_text(text, url))
    return None if "\0" in text else storable(text)
