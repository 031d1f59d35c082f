"""The entry point of the organiser's and the operator's commands."""

import os

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "challenge.settings")
    execute_from_command_line()
