"""From the store to pages. Nothing here checks anybody's access: the callers do."""
