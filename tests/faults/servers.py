"""An S3 server, a TLS proxy and a small disk."""

import json
import os
import ssl
from contextlib import suppress
from pathlib import Path

import boto3
import httpx
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.installation import free_port
from tests.stack import Server, program


class S3(Server):
    BUCKET, ACCESS_KEY, SECRET_KEY = "sideband", "test-access-key", "test-secret-key"

    def __init__(self):
        super().__init__()
        self.ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        } | {"s3.port": self.port, "s3.port.iceberg": 0}
        keys = {"accessKey": self.ACCESS_KEY, "secretKey": self.SECRET_KEY}
        identity = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.variables = {
            "S3_BUCKET": self.BUCKET,
            "S3_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "S3_REGION": "us-east-1",
            "S3_ACCESS_KEY": self.ACCESS_KEY,
            "S3_SECRET_KEY": self.SECRET_KEY,
        }
        self.client = boto3.client(
            "s3",
            endpoint_url=self.variables["S3_ENDPOINT_URL"],
            region_name="us-east-1",
            aws_access_key_id=self.ACCESS_KEY,
            aws_secret_access_key=self.SECRET_KEY,
            config=Config(retries={"total_max_attempts": 1}, read_timeout=10, proxies={}),
        )

    def command(self):
        options = self.ports | {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.minFreeSpace": "10MiB",
            "filer.localSocket": self.folder / "filer.sock",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.config": self.folder / "s3.json",
        }
        return [program("weed"), "server", "-s3", *(f"-{k}={v}" for k, v in options.items())]

    def answers(self):
        with suppress(BotoCoreError, ClientError):
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=self.BUCKET)
            # One small write succeeds about 15 s before SeaweedFS takes any more.
            return [
                self.client.put_object(
                    Bucket=self.BUCKET, Key=f"ready/{n}", Body=os.urandom(1 << 18)
                )
                for n in range(3)
            ]

    def names(self, prefix):
        found = self.client.list_objects_v2(Bucket=self.BUCKET, Prefix=prefix)
        return {item["Key"] for item in found.get("Contents", [])}


class Caddy(Server):
    """It signs a certificate for localhost itself, and asks no authority."""

    def __init__(self):
        super().__init__()
        self.domain = f"localhost:{self.port}"
        self.options["env"] |= {
            "SIDEBAND_DOMAIN": self.domain,
            "XDG_DATA_HOME": str(self.folder),
            "XDG_CONFIG_HOME": str(self.folder),
        }

    def configure(self, caddyfile):
        on_loopback = "{\n\tdefault_bind 127.0.0.1\n\tauto_https disable_redirects\n"
        (self.folder / "Caddyfile").write_text(caddyfile.replace("{\n", on_loopback, 1))

    def command(self):
        return [program("caddy"), "run", "--config", "Caddyfile"]

    def client(self, source="127.0.0.1"):
        root = self.folder / "caddy/pki/authorities/local/root.crt"
        trust = ssl.create_default_context(cafile=root)
        transport = httpx.HTTPTransport(verify=trust, local_address=source)
        return httpx.Client(base_url=f"https://{self.domain}", transport=transport, timeout=60)

    def answers(self):
        with suppress(OSError, httpx.TransportError), self.client() as client:
            return client.get("/healthz").is_success


class SmallDisk(Server):
    """A real file system that can fill up, mounted where only commands run `inside` see it."""

    def __init__(self):
        super().__init__()
        self.path = self.folder / "disk"
        self.path.mkdir()
        self.as_user = os.geteuid() != 0

    def command(self):
        mount = "mount -t tmpfs -o size=24m tmpfs disk && mkdir disk/tmp && exec sleep 3600"
        return ["unshare", "--mount", *["--map-root-user"] * self.as_user, "sh", "-c", mount]

    @property
    def inside(self):
        user = ["--user", "--preserve-credentials"] * self.as_user
        return ("nsenter", f"--target={self.process.pid}", "--mount", *user)

    @property
    def from_outside(self):
        return Path(f"/proc/{self.process.pid}/root{self.path}")

    def answers(self):
        with suppress(OSError):
            return (self.from_outside / "tmp").exists()

    def fill(self, leaving=0):
        with (self.from_outside / "ballast").open("ab", buffering=0) as ballast:
            with suppress(OSError):
                while True:
                    ballast.write(bytes(1 << 20))
            ballast.truncate(ballast.tell() - leaving)

    def empty(self):
        (self.from_outside / "ballast").unlink()
