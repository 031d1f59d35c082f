"""What differs between installations, read from the environment."""

from pathlib import Path

import environ

env = environ.Env()

SIDEBAND_HOME = Path(env.str("SIDEBAND_HOME", "~/.sideband")).expanduser().resolve()
SIDEBAND_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = env.str("SECRET_KEY", "replace-with-the-generated-secret")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]

DATABASES = {"default": env.db("DATABASE_URL", f"sqlite:///{SIDEBAND_HOME}/sideband.sqlite3")}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that later writes fails at once when another writer is active.
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL",
        "timeout": 30,
    }

MEDIA_ROOT = SIDEBAND_HOME / "files"
STORAGES = {
    "default": {"BACKEND": "challenge.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

CELERY_BROKER_URL = env.str("REDIS_URL", "filesystem://")
SIDEBAND_LEASE_SECONDS = env.float("SIDEBAND_LEASE_SECONDS", 15)
SIDEBAND_MAX_ATTEMPTS = 4
