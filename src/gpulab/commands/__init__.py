"""One module for each `gpulab` command, and what several of them share."""
