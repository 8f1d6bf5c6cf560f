"""Starts the `smoothcut` program. This is outside the package so that the command does not wait for NumPy to load."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "smoothcut" / "smoothcut", ["smoothcut", *sys.argv[1:]])
