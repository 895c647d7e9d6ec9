"""Checks the manual, once the library, the simulator and `:plinth:testKit` are built."""

import sys

from tools.manual import drift, examples

problems = [*drift.problems(), *examples.problems()]
sys.exit("\n".join(problems) or None)
