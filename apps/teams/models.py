"""Who is in which team, and the secrets by which people and programs get in."""

import hashlib
import shutil
import uuid
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction
from django.db.models.signals import post_delete, post_save
from django.urls import reverse


def hashed(secret: str) -> str:
    """Secrets are long and random, so a plain hash is enough to keep them out of the database."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class User(AbstractUser):
    pass


class Team(models.Model):
    name = models.CharField(max_length=100, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    recording_days = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
        help_text="How long recordings are kept. Empty keeps them until they are deleted.",
    )

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("home", args=[self.pk])

    @property
    def folder(self) -> Path:
        return team_folder(self.pk)

    def lock(self) -> None:
        """Make others who lock this team wait until the current transaction ends."""
        Team.objects.select_for_update(no_key=True).get(pk=self.pk)


def team_folder(team_id: int) -> Path:
    return Path(settings.HOME) / "teams" / str(team_id)


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1
    MEMBER = 2
    OWNER = 3

    @property
    def with_article(self) -> str:
        return f"{'an' if self == Role.OWNER else 'a'} {self.label.lower()}"


class TeamOwned(models.Model):
    """A row that belongs to one team. Its page's URL name is its model's name."""

    team = models.ForeignKey(Team, models.CASCADE)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def get_absolute_url(self) -> str:
        return reverse(str(self._meta.model_name), args=[self.team_id, self.pk])

    @property
    def folder(self) -> Path:
        """Where its files are, if it has any."""
        return team_folder(self.team_id) / str(self._meta.model_name) / str(self.pk)


def owns_files(model: type[Team | TeamOwned]) -> None:
    """Have a model's folder go when its row does, whether by a view, the admin or a cascade.

    A new row starts without one. What a rolled-back transaction, or another database, has left under
    its id is set aside.
    """

    def set_aside(instance: Team | TeamOwned, created: bool, raw: bool, **_: Any) -> None:
        if created and not raw and isinstance(instance, TeamOwned) and instance.folder.exists():
            unclaimed = team_folder(instance.team_id) / "unclaimed"
            unclaimed.mkdir(exist_ok=True)
            instance.folder.rename(unclaimed / f"{model._meta.model_name}-{uuid.uuid4().hex}")

    def remove(instance: Team | TeamOwned, **_: Any) -> None:
        folder = instance.folder
        transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))

    post_save.connect(set_aside, model, weak=False)
    post_delete.connect(remove, model, weak=False)


owns_files(Team)


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE)
    user = models.ForeignKey(User, models.CASCADE)
    role = models.IntegerField(choices=Role)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["team", "user"], name="one_role_per_team"),)

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"

    @property
    def can_edit(self) -> bool:
        return self.role >= Role.MEMBER

    @property
    def is_owner(self) -> bool:
        return self.role >= Role.OWNER


class Invitation(models.Model):
    """A link that lets one person in, once, for as long as its maker is an owner."""

    team = models.ForeignKey(Team, models.CASCADE)
    maker = models.ForeignKey(
        Membership, models.CASCADE, null=True, help_text="Release 0.1 did not record it."
    )
    role = models.IntegerField(choices=Role)
    secret_hash = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation to {self.team}"


class Token(models.Model):
    """An API token. It acts as its member, and ends when they leave the team."""

    membership = models.ForeignKey(Membership, models.CASCADE)
    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class SignInAttempt(models.Model):
    """One that failed or is being checked. It is a row so that every web process counts it."""

    address = models.CharField(max_length=64, db_index=True, help_text="Hashed.")
    username = models.CharField(max_length=64, help_text="Hashed, as it may be a stray password.")
    made = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Sign-in attempt {self.pk}"


class Submission(models.Model):
    """A request that is under way or has just succeeded, and the answer that a repeat of it gets."""

    user = models.ForeignKey(User, models.CASCADE)
    identity = models.CharField(max_length=64, help_text="A hash of its key, or else its content.")
    content = models.CharField(max_length=64, help_text="Hashed.")
    has_key = models.BooleanField()
    status = models.IntegerField(default=0, help_text="0 while it is under way.")
    headers = models.JSONField(default=dict)
    body = models.TextField(blank=True)
    expires = models.DateTimeField(db_index=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["user", "identity"], name="submitted_once"),)

    def __str__(self) -> str:
        return f"Submission {self.pk}"
