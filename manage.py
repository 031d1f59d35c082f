#!/usr/bin/env python3
"""`sideband-server` for a checkout, which keeps its data folder beside the code."""

import os
from pathlib import Path

from challenge.manage import main

if __name__ == "__main__":
    os.environ.setdefault("SIDEBAND_HOME", str(Path(__file__).resolve().parent / ".sideband"))
    main()
