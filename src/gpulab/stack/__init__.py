"""Chooses driver, toolkit, cuDNN, Python and torch. Pure: no network, no pyinfra."""

from gpulab.stack.catalog import Catalog
from gpulab.stack.catalog_files import load_catalog
from gpulab.stack.model import Card, Stack
from gpulab.stack.resolver import resolve

__all__ = ["Card", "Catalog", "Stack", "load_catalog", "resolve"]
