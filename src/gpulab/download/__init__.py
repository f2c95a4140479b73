"""Gets files from the download sites and their mirrors, and keeps them by their hashes."""
