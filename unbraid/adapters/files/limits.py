"""How large an input may be. Each limit is far above a real export, and is checked before the work it guards."""

MAX_BYTES = 1 << 30  # of one file, or of one channel's files once unpacked
MAX_MESSAGES = 2_000_000
MAX_ZIP_ENTRIES = 2_000_000
MAX_EXPANSION = 200  # unpacked bytes for each packed byte; Slack's JSON is near 10
EXPANSION_FREE_BYTES = 16 << 20  # a channel below this size may expand by any factor
