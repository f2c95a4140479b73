"""One PC during a run: how it is asked, what is seen on it, and how files and jobs get there."""
