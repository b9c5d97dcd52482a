import pytest
from mcp_servers import Server


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Makes servers. When the test ends, no process that a client started may be left."""
    monkeypatch.chdir(tmp_path)
    servers = []

    def make(transport="stdio", **setup):
        servers.append(Server(tmp_path / f"server-{len(servers)}", transport, **setup))
        return servers[-1]

    yield make
    for server in servers:
        server.stop()
    assert [pid for server in servers for pid in server.running] == []
