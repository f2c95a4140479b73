# The PCs are listed beside this file, in lab.csv, lab.xlsx or Ansible's lab.ini. `gpulab hosts` shows what is read.
from gpulab.inventory import pyinfra_groups

globals().update(pyinfra_groups(__file__))
