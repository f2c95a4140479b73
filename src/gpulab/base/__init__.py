"""Small things that every layer uses. Nothing here knows about PCs or stacks."""
