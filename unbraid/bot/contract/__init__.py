"""What an adapter sees: events, pages and the platform's interface."""
