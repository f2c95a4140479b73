"""gpulab.lock: the exact files of each stack, and how they are chosen."""
