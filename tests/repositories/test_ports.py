"""The ports that a lease is told are its own."""

import pytest

from perdure.activities.repositories.leases import ports_of
from perdure.adapters.stack.ports import CANDIDATES

pytestmark = pytest.mark.processes


def test_no_lease_gets_a_port_on_which_the_embedded_stack_may_listen():
    given = [ports_of(slot) for slot in range(1000)]
    assert {len(ports) for ports in given} == {20}
    assert not {port for ports in given for port in ports} & {*CANDIDATES}
    assert len({port for ports in given[:300] for port in ports}) == 300 * 20
