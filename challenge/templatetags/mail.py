from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def mail_is_printed() -> bool:
    """Whether mail goes to the server's console, so that pages can say where to look."""
    return settings.EMAIL_BACKEND == "django.core.mail.backends.console.EmailBackend"
