"""A day's use against a Discord that shares none of our stand-in's assumptions."""

import discord

from tests.scenarios.stage import Bot
from tests.standins import until
from tests.standins.simcord import Simcord


def text_of(message) -> str:
    return "\n".join(embed.description for embed in message.embeds) if message else ""


async def answer_to(request):
    result = await request

    def is_answered():
        text = text_of(result.response)
        return text and not text.endswith("…")

    await until(is_answered, "an answer")
    assert result.ephemeral
    return result.response


async def test_a_help_channel_is_read_answered_corrected_and_erased(redis_url, engine, tmp_path):
    async with Simcord().served() as chat, Bot(chat, redis_url, engine, tmp_path) as bot:
        server = chat.server
        room = server.create_text_channel("help")
        managers = server.create_role(
            "managers", permissions=discord.Permissions(manage_channels=True)
        )
        ada, bo = (server.add_member(chat.create_user(name)) for name in ("Ada", "Bo"))
        admin = server.add_member(chat.create_user("Admin"), roles=[managers])

        async def shows(command, expected, **options):
            return expected in text_of(
                await answer_to(bo.slash(room, f"untangle {command}", **options))
            )

        def posts():
            public = [each for each in room.history(viewer=ada) if not each.flags.ephemeral]
            return [each for each in public if each.author.bot]

        question = await ada.send(room, "How do I rotate the deploy key on staging?")
        answer = await bo.send(room, "Run `deployctl rotate` and restart it", reply_to=question)
        await ada.react(answer, "✅")
        await bot.start()
        assert await shows("list", "Solved")
        assert await shows("search", "deployctl", words="deploy key")
        opened = await answer_to(ada.context_menu(room, "Show conversation", answer))
        assert f"{server.id}/{room.id}/{answer.id}" in text_of(opened)

        asked = await ada.send(room, "Why does the invoice export drop the last row?")
        await until(lambda: shows("unanswered", "invoice export"))
        await admin.react(asked, "✅")
        await until(lambda: shows("unanswered", "No open questions"))
        await admin.unreact(asked, "✅")
        await until(lambda: shows("unanswered", "invoice export"))

        queue = await answer_to(bo.slash(room, "untangle unanswered"))
        await bo.click(queue, label="Share to channel")
        [post] = await until(posts)
        assert "invoice export" in text_of(post)
        await ada.edit(asked, "Why does the payroll export drop the last row?")
        await until(lambda: "payroll" in text_of(posts()[0]))
        assert await shows("retention", "Only those who manage", days="3")

        await answer_to(ada.slash(room, "untangle optout"))
        await until(lambda: not any("payroll" in text_of(each) for each in posts()))
        await bot.erases("payroll")
        assert chat.refusals == []
