"""examples/report, run as its users would run it. The scripted model knows only what its prompts tell it."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from perdure.testing import Call

pytestmark = pytest.mark.setup

SCRIPT = Path(__file__).parents[2] / "examples" / "report" / "report.py"


def test_the_report_covers_sixty_pages_that_the_first_task_found(model):
    def open_site(request):
        return Call("fetch_page", url=re.search(r"http://[\d.:]+/", request.text)[0])

    def follow_links(request):
        return [Call("fetch_page", url=url) for url in re.findall(r"http://[\d.:]+/archive/\d", request.results[0])]

    def list_pages(request):
        return json.dumps(re.findall(r"http://[\d.:]+/incidents/\d+", "\n".join(request.results)))

    def fetch_item(request):
        return Call("fetch_page", url=re.search(r"http://[\d.:]+/incidents/\d+", request.text)[0])

    def count_causes(request):
        return str(Counter(re.findall(r"Its cause: ([a-z ]+)", request.text)).most_common(1))

    model.on("task", fetch_item, lambda request: request.results[0])
    model.on("task", open_site, follow_links, list_pages, task="find")
    model.on("task", count_causes, task="report")
    model.on("aggregate", lambda request: re.search(r"\[\(.*\)\]", request.text)[0])

    output = subprocess.check_output([sys.executable, SCRIPT, "0"], text=True)

    assert output == "Read 60 of 60 pages.\n\n[('a bad deploy', 24)]\n"
