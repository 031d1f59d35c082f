"""Runs a command for the supervisor, and dies with it."""

import os
import signal
import threading


def _follow_supervisor() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_follow_supervisor, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during start-up prints no traceback.

    from challenge.manage import main

    main()
