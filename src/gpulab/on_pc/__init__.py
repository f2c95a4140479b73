"""The code that runs on a PC, and how it is put together and called."""
