import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from challenge.management.base import InstallationCommand, add_address
from challenge.runtime import webserver
from challenge.services.demo import remove_demo_login


class Command(InstallationCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address(parser)
        parser.add_argument("--fd", type=int, help="use this inherited socket instead")

    def handle(self, *, host: str, port: int, fd: int | None, **options: Any) -> None:
        if fd is None:
            self.check()
        if fd is None or settings.SIDEBAND_URL:  # Otherwise `serve` has decided.
            remove_demo_login()
        connection.close()
        with webserver.bind(host, port) if fd is None else socket.socket(fileno=fd) as listener:
            webserver.serve(listener)
