from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from challenge.models.challenges import Challenge
from challenge.models.teams import Team


class Topic(models.Model):
    challenge = models.ForeignKey(Challenge, models.CASCADE, related_name="topics")
    title = models.CharField(max_length=150)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="topics")
    is_pinned = models.BooleanField(default=False)
    is_locked = models.BooleanField(default=False)
    is_hidden = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    last_post_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title


class Post(models.Model):
    topic = models.ForeignKey(Topic, models.CASCADE, related_name="posts")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="posts")
    text = models.TextField()
    is_hidden = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Post {self.pk}"


class WriteUp(models.Model):
    """A team's account of its solution, published after the close."""

    team = models.OneToOneField(Team, models.CASCADE, related_name="write_up")
    title = models.CharField(max_length=150)
    text = models.TextField()
    code_url = models.URLField(max_length=500, blank=True)
    archive = models.FileField(blank=True)
    archive_name = models.CharField(max_length=255, blank=True)
    is_hidden = models.BooleanField(default=False)
    published_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title
