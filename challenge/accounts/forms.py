from allauth.account.forms import ResetPasswordKeyForm
from allauth.core import context
from django.contrib import messages

from challenge.services.tokens import revoke_all_tokens


class RecoveryForm(ResetPasswordKeyForm):
    """Whoever knew the old password may have made a token, so a reset ends those too."""

    def save(self) -> None:
        super().save()
        if revoke_all_tokens(self.user):
            messages.info(
                context.request, "Your API tokens are revoked. Make new ones on your account page."
            )
