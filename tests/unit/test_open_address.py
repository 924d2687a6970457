import socket
from types import SimpleNamespace

import pytest

from ct2serve.core.config.schema import ServerConfig
from ct2serve.server.keys import Keys
from ct2serve.server.process import _announce


@pytest.mark.parametrize(
    ("address", "keys", "warned"),
    [("0.0.0.0", [], True), ("0.0.0.0", ["a-key"], False), ("127.0.0.1", [], False)],
)
def test_a_public_address_with_no_keys_logs_a_warning(address, keys, warned, caplog):
    with socket.socket() as bound:  # it never listens
        bound.bind((address, 0))
        _announce(bound, SimpleNamespace(keys=Keys(ServerConfig(api_keys=keys))))
    assert ("`api_keys`" in caplog.text) is warned
