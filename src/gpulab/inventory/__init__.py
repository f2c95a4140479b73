"""The PC list: a spreadsheet or an Ansible inventory as people keep it, read into PCs and pyinfra groups."""

from gpulab.inventory.groups import pyinfra_groups
from gpulab.inventory.model import Pc
from gpulab.inventory.pcs import read_pcs

__all__ = ["Pc", "pyinfra_groups", "read_pcs"]
