"""The adapters with the real SDKs, between a stand-in and a service that only takes notes."""

import pytest

from tests.adapters.rig import Rig
from tests.standins import PLATFORMS, stand_in


@pytest.fixture(params=PLATFORMS)
async def chat(request):
    async with stand_in(request.param) as chat:
        yield chat


@pytest.fixture
async def rig(chat):
    async with Rig(chat).connected() as rig:
        yield rig
