import os

import pytest

from tests.adapters.rig import Rig
from tests.standins.proxy import Proxy


@pytest.mark.parametrize("exempt", ["", "127.0.0.1"])
async def test_calls_and_the_socket_use_the_proxy_unless_no_proxy_names_the_host(
    chat, monkeypatch, exempt
):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    async with Proxy() as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://{proxy.address}")
        monkeypatch.setenv("NO_PROXY", exempt)
        async with Rig(chat).connected() as rig:
            await rig.settle()
        sent = bytes(proxy.sent).lower()
    assert (b"authorization:" in sent, b"upgrade: websocket" in sent) == (not exempt, not exempt)
