"""allauth's hooks: who must verify an address, and what happens when mail cannot be sent."""

import logging
from contextlib import suppress
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.account.stages import EmailVerificationStage
from allauth.core import ratelimit
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from challenge.models import SignUp

logger = logging.getLogger(__name__)


class VerifySignUps(EmailVerificationStage):
    """An operator vouches for the accounts that they make, which may have no address at all."""

    def handle(self) -> tuple[HttpResponse | None, bool]:
        user = self.login.user
        if user and not SignUp.objects.filter(user=user).exists():
            return None, True
        return super().handle()


class AccountAdapter(DefaultAccountAdapter):
    def get_login_stages(self) -> list[str]:
        return ["challenge.accounts.adapters.VerifySignUps"]

    def save_user(
        self, request: HttpRequest, user: User, form: BaseForm, commit: bool = True
    ) -> User:
        super().save_user(request, user, form, commit=False)  # Hashing is slow, so it goes first.
        try:
            with transaction.atomic():
                user.save()
                SignUp.objects.create(user=user)
        except IntegrityError:
            messages.warning(
                request,
                "That username was taken a moment ago. If you sent the form twice, it is yours: "
                "sign in. Otherwise sign up with another.",
            )
            raise ImmediateHttpResponse(redirect("account_login")) from None
        return user

    def can_delete_email(self, email_address: EmailAddress) -> bool:
        """Without its verified address, an account could never sign in again."""
        return not email_address.verified

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:  # smtplib's errors are among these.
            logger.error("The mail server did not take a message: %r", error)
            # Or the next attempt would count as a repeat, and send nothing.
            ratelimit.clear(self.request, action="confirm_email", key=email.lower())
            page = render(self.request, "account/mail_failed.html", {"email": email}, status=503)
            raise ImmediateHttpResponse(page) from error

    def send_notification_mail(self, *args: Any, **kwargs: Any) -> None:
        """The change that it reports has happened, whether or not the mail goes out."""
        with suppress(ImmediateHttpResponse):
            super().send_notification_mail(*args, **kwargs)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    @transaction.atomic
    def save_user(
        self, request: HttpRequest, sociallogin: SocialLogin, form: BaseForm | None = None
    ) -> User:
        user = super().save_user(request, sociallogin, form)
        SignUp.objects.get_or_create(user=user)
        return user

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, **details: Any
    ) -> None:
        logger.warning("Single sign-on failed (%s): %r", error, details.get("exception"))
