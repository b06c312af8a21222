"""What each answer and post says: pure functions from conversations to views."""
