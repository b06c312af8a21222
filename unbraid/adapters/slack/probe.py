"""The connection for `unbraid doctor --channel`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from slack_sdk.socket_mode.request import SocketModeRequest

from unbraid.adapters.round_trip import Probe
from unbraid.adapters.slack import translate
from unbraid.adapters.slack.connection import Socket
from unbraid.adapters.slack.platform import SlackPlatform
from unbraid.adapters.slack.settings import SlackSettings
from unbraid.adapters.slack.watch import EVENTS_ADVICE
from unbraid.bot.contract.events import Channel

_BUSY = {"text": "Unbraid is being tested and did nothing. Please try again in a minute."}


@asynccontextmanager
async def probe(settings: SlackSettings, channel_id: str) -> AsyncIterator[Probe]:
    """Listen for the bot's own posts.

    Slack shares all events among an app's sockets. Those meant for a running bot are left
    unacknowledged, so that Slack sends them again. It repeats no command: its sender is told.
    """
    platform = SlackPlatform(settings)
    heard: set[str] = set()

    async def handle(socket: Socket, request: SocketModeRequest) -> None:
        acknowledgement = {"envelope_id": request.envelope_id}
        record = translate.record_in(request.payload.get("event") or {})
        if request.type == "slash_commands":
            await socket.send_socket_mode_response({**acknowledgement, "payload": _BUSY})
        elif platform.identity.wrote(record):
            await socket.send_socket_mode_response(acknowledgement)
            heard.add(record["ts"])

    async with platform.logged_in() as api:
        socket = Socket(api, handle)
        try:
            await socket.open()
            channel = Channel(platform.identity.space, channel_id)
            yield Probe(platform, channel, heard, EVENTS_ADVICE, rivals=socket.app_sockets - 1)
        finally:
            await socket.shut()
