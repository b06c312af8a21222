"""The linker: one softmax over "opens a conversation" and the earlier candidates, taken twice."""
