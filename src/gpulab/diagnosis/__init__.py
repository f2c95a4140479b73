"""Judges a survey against what the PC should become. Nothing here asks a PC, or writes anything."""
