"""The acceptance suite that the first release copied into lab folders imports this."""

from gpulab.download.mirrors import channel_urls

__all__ = ["channel_urls"]
