"""What superusers do to other people's accounts."""

import logging

from django.contrib.auth.models import User

from challenge.errors import ConflictError
from challenge.models import Challenge

logger = logging.getLogger(__name__)


def set_roles(user: User, by: User, *, is_active: bool, is_staff: bool, is_superuser: bool) -> None:
    if user == by and not (is_active and is_superuser):
        raise ConflictError("You cannot lock yourself out. Ask another superuser.")
    if is_superuser and not user.is_superuser:
        entered = user.memberships.filter(team__submissions__isnull=False).values("challenge")
        if running := Challenge.objects.filter(pk__in=entered, finalised_at=None).first():
            raise ConflictError(
                f"{user} competes in {running}, and a superuser organises every challenge. "
                "Wait until its standings are final."
            )
    roles = {"is_active": is_active, "is_staff": is_staff, "is_superuser": is_superuser}
    User.objects.filter(pk=user.pk).update(**roles)
    logger.info("%s set the roles of %s: %s", by, user, roles)
