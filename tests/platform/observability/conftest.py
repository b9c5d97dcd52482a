from contextlib import asynccontextmanager

import pytest
from otlp import clear_settings, receiving

import perdure
from perdure.domain.missions.request import MissionKey, Request
from perdure.services.missions import start
from perdure.services.stores import Stores


@pytest.fixture(autouse=True)
def _nobody_elses_collector(monkeypatch):
    clear_settings(monkeypatch)


@pytest.fixture
def otlp(model, monkeypatch):
    """A receiver that this process and its children export to."""
    with receiving() as receiver:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.endpoint)
        yield receiver


@pytest.fixture
def stores(model):
    """Opens the stores as a worker does. Leaving the block flushes. `reserve` gives a Mission that has no workflow."""

    @asynccontextmanager
    async def opened():
        stores = await Stores.open(perdure.Settings())

        async def reserve(id, org="default", queue="perdure", **fields):
            request = Request(request="Do it", **fields)
            return (await start.reserve(stores, MissionKey(org=org, id=id), request, queue))[0]

        try:
            stores.telemetry.start()
            yield stores, reserve
        finally:
            await stores.close()

    return opened
