"""IRC logs: irssi, WeeChat, mIRC, HexChat, XChat, Eggdrop, ZNC and the Ubuntu corpus's forms."""

from unbraid.adapters.files.irc.folders import channel_files, read_folder
from unbraid.adapters.files.irc.log import is_log, read_log

__all__ = ["channel_files", "is_log", "read_folder", "read_log"]
