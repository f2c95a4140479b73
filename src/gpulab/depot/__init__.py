"""The process that locks, downloads and serves the files of a lab."""

from gpulab.depot.depot import Depot

__all__ = ["Depot"]
