"""A person's Home: a page of their own, outside any channel, where the platform has one.

A request that is made there has the person's inbox as its channel. Each answer replaces the last,
under a row of tabs and a search box.
"""

from unbraid.bot.contract.query import Action
from unbraid.bot.contract.view import Button

# In an action, it stands for no channel.
NOWHERE = "-"
OVERVIEW = str(Action("home", NOWHERE))
TABS = (
    Button("Home", OVERVIEW),
    Button("You owe", str(Action("home tab", NOWHERE, argument="queue mine"))),
    Button("Queue", str(Action("home tab", NOWHERE, argument="queue"))),
    Button("Catch-up", str(Action("home tab", NOWHERE, argument="catchup"))),
    Button("Settings", str(Action("own settings", NOWHERE))),
)
