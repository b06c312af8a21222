"""A language model as the reader: what it is shown, and what is made of its answer."""
