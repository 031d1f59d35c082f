"""The Celery application."""

from celery import Celery

app = Celery("sideband", include=["challenge.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
