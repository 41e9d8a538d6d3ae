"""Stops an install on another Python with advice, which pip's own refusal lacks.

Older Pythons run this file too, so it keeps to their syntax.
"""

import platform
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ADVICE = """
fogline needs Python 3.14, and this is Python {found}. In the clone, run:

    make install && . .venv/bin/activate

That finds or downloads Python 3.14 and installs fogline into .venv. With uv and no clone, run:

    uv tool install --python 3.14 git+URL
"""


class PythonCheck(BuildHookInterface):
    def initialize(self, version, build_data):
        found = platform.python_version()
        if not self.metadata.core.python_constraint.contains(found, prereleases=True):
            sys.exit(ADVICE.format(found=found))
