"""The second look: a doubtful message and its replies against whole conversations' prototypes."""
