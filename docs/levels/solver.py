"""The smallest host: it has no model, and runs the script of the cartridge's skill on the task.

A real solver starts an agent here, in a sandbox, with rom/ as its skills and input/TASK.md as its prompt.
"""

import runpy
import sys
from glob import glob

scripts = glob("rom/skills/*/scripts/resolve.py")
if not scripts:
    sys.exit("The cartridge has no skill that resolves dependencies.")
sys.argv = [scripts[0], "input/index.json", "answer/lock.json"]
runpy.run_path(scripts[0], run_name="__main__")
