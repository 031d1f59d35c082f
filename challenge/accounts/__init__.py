"""Where signing up and signing in differ from django-allauth's defaults."""
