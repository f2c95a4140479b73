"""Ansible's INI inventories. Any part of a line may be a password, so messages give its number and do not quote it.

ansible-core is not used for this: it does not run on Windows, is under the GPL, and quotes lines in its errors.
"""
