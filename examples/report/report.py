"""A report over 60 pages that nobody knew of when the plan was written.

    python examples/report/report.py [PORT]

One Task finds the pages, `for_each` has an agent read each of them, and a last Task writes the report from all their
notes. The site is made up, and is served on loopback while the example runs. The model is the one that you have
configured. After a crash, run it again: it reads only the pages that are left.
"""

import asyncio
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import perdure
from perdure import App, Limits, Plan, Task, fetch_tool

ID = "incident-report"
# The Mission keeps the pages' addresses, so a second run must serve them on the same port.
PORT = int(sys.argv[1]) if len(sys.argv) > 1 else 8460
CAUSES = ["an expired certificate", "a full disk", "a bad deploy", "a bad deploy", "a slow query"]
INCIDENTS = {
    f"/incidents/{number}": f"Incident {number} lasted {5 + number * 7 % 50} minutes. Its cause: {CAUSES[number % 5]}."
    for number in range(1, 61)
}
LINKS = [f'<li><a href="{path}">A review</a>' for path in INCIDENTS]
PAGES = {
    "/": 'Incident reviews: <a href="/archive/1">part 1</a> and <a href="/archive/2">part 2</a>',
    "/archive/1": "".join(LINKS[:30]),
    "/archive/2": "".join(LINKS[30:]),
    **INCIDENTS,
}

PLAN = Plan(
    tasks=[
        Task(id="find", instruction="Starting from the first page, list the URL of every incident's page."),
        Task(id="read", for_each="find", instruction="Fetch this page. Give the incident's cause and its minutes."),
        Task(id="report", depends_on=["read"], instruction="Report which causes are common, and which cost most time."),
    ]
)

app = App("report", tools=[fetch_tool(allow=["127.0.0.1"])], limits=Limits(max_concurrency=8))


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200 if self.path in PAGES else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, "").encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


async def main() -> None:
    with ThreadingHTTPServer(("127.0.0.1", PORT), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        request = f"What causes our incidents? Their reviews are at http://127.0.0.1:{server.server_port}/"
        mission = await perdure.run(request, app=app, plan=PLAN, id=ID)
        server.shutdown()
    pages = [task for task in mission.tasks if task.item]
    print(f"Read {sum(task.status == 'completed' for task in pages)} of {len(pages)} pages.\n\n{mission.answer}")


if __name__ == "__main__":
    asyncio.run(main())
