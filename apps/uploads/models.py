"""Uploads on their way to a job."""

from django.db import models

from apps.teams.models import TeamOwned, User, owns_files


class Upload(TeamOwned):
    """Files that arrive in slices. Its folder holds them under their own relative paths."""

    user = models.ForeignKey(User, models.CASCADE)
    fingerprint = models.CharField(max_length=100, help_text="The same files again resume it.")
    size = models.BigIntegerField()
    files = models.IntegerField()
    bytes_received = models.BigIntegerField(default=0)
    files_received = models.IntegerField(default=0)
    touched = models.DateTimeField(auto_now=True)
    sealed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Upload {self.pk}"


owns_files(Upload)
