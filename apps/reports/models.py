"""Reports, and the links that show one to people without an account."""

import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.experiments.models import Result
from apps.teams.models import TeamOwned


class Report(TeamOwned):
    title = models.CharField(max_length=200)
    notes = models.TextField(blank=True)
    results = models.ManyToManyField(Result)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return self.title


def new_token() -> str:
    return secrets.token_urlsafe(24)


class ShareLink(models.Model):
    report = models.ForeignKey(Report, models.CASCADE)
    token = models.CharField(max_length=40, unique=True, default=new_token)
    expires = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Link to {self.report}"

    def get_absolute_url(self) -> str:
        return reverse("shared-report", args=[self.token])

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()
