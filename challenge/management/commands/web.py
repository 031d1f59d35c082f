import logging
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from challenge.management.base import InstallationCommand, add_address
from challenge.runtime import webserver
from challenge.services.demo import remove_demo_login

logger = logging.getLogger(__name__)


class Command(InstallationCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address(parser)
        parser.add_argument("--fd", type=int, help="use this inherited socket instead")

    def handle(self, *, host: str, port: int, fd: int | None, **options: Any) -> None:
        if fd is None:  # Otherwise `serve` has seen to both.
            self.check()
            remove_demo_login()
        if settings.SIDEBAND_SITE_URL and ".console." in settings.EMAIL_BACKEND:
            logger.warning("EMAIL_URL is not set: mail, with its sign-in links, is only printed.")
        connection.close()
        with webserver.bind(host, port) if fd is None else socket.socket(fileno=fd) as listener:
            webserver.serve(listener)
