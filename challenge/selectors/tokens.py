"""Recognising API tokens."""

import hashlib

from django.contrib.auth.models import User


def token_hash(secret: str) -> str:
    """Tokens are 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def user_with_token(secret: str) -> User | None:
    return User.objects.filter(tokens__sha256=token_hash(secret), is_active=True).first()
