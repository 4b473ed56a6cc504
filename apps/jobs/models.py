"""Jobs, the workers that run them, and the webhooks that are told when they end."""

import uuid
from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from apps.teams.models import Membership, Role, Team, TeamOwned, owns_files


def lease_horizon() -> Combinable:
    """Whoever has not been heard from since this moment counts as gone.

    It is by the database's clock, as are the times that it is compared with: hosts' clocks differ.
    """
    return Now() - timedelta(seconds=settings.LEASE_SECONDS)


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    ASKING = "asking", "Needs your answer"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
STOPPED = (State.FAILED, State.CANCELLED)


class Job(TeamOwned):
    """The truth about a piece of work. Its folder holds scratch files and checkpoints."""

    kind = models.CharField(max_length=20)
    title = models.TextField()
    queue = models.CharField(max_length=20, default="default")
    payload = models.JSONField(default=dict)
    result = models.JSONField(default=dict)
    link = models.TextField(blank=True, help_text="The page of what it makes.")

    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.IntegerField(default=0, help_text="Only the latest attempt may write.")
    crashes = models.IntegerField(default=0)
    cancelling = models.BooleanField(default=False)
    stale_scratch = models.BooleanField(
        default=False, help_text="Its files may hold traces of deleted clips, and go when it stops."
    )
    stage = models.TextField(blank=True)
    progress = models.FloatField(default=0)
    seconds_left = models.FloatField(null=True)
    error = models.TextField(blank=True)

    sent = models.DateTimeField(null=True)
    started = models.DateTimeField(null=True)
    heartbeat = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True, db_index=True)
    earlier_seconds = models.FloatField(default=0, help_text="Of the attempts before the latest.")

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return self.title

    def subject[Row: TeamOwned](self, model: type[Row]) -> Row:
        """The row of that kind which the payload names. A job finds none outside its own team."""
        pk = self.payload[model._meta.model_name]
        return model._default_manager.get(team=self.team_id, pk=pk)

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def can_retry(self) -> bool:
        return self.state in STOPPED

    @property
    def seconds_taken(self) -> float | None:
        """By all its attempts together, once it has ended."""
        return self.seconds_so_far if self.started and self.finished else None

    @property
    def seconds_so_far(self) -> float:
        if not (self.started and self.heartbeat):
            return 0
        return self.earlier_seconds + (self.heartbeat - self.started).total_seconds()

    @property
    def lacks_worker(self) -> bool:
        """Whether it is waiting for a worker that does not exist."""
        adrift = Job.objects.filter(pk=self.pk, heartbeat__lt=lease_horizon())
        if self.state != State.QUEUED and not (self.state == State.RUNNING and adrift.exists()):
            return False
        return self.queue not in Worker.count_by_queue()


class Worker(models.Model):
    name = models.CharField(max_length=300, unique=True)
    queues = models.CharField(max_length=100)
    device = models.CharField(max_length=100)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def count_by_queue(cls) -> Counter[str]:
        """Of those that are running now."""
        running = cls.objects.filter(seen__gt=lease_horizon()).values_list("queues", flat=True)
        return Counter(queue for queues in running for queue in queues.split(","))


class Webhook(models.Model):
    """Where a team's jobs are announced as they end, for as long as its maker is an owner."""

    team = models.OneToOneField(Team, models.CASCADE)
    maker = models.ForeignKey(Membership, models.CASCADE)
    url = models.TextField()
    secret = models.CharField(max_length=100)
    created = models.DateTimeField()

    def __str__(self) -> str:
        return self.url

    @property
    def is_active(self) -> bool:
        return self.maker.role == Role.OWNER and self.maker.user.is_active


class Delivery(models.Model):
    """One ending of one job. A job that is retried ends again."""

    webhook = models.ForeignKey(Webhook, models.CASCADE)
    job = models.ForeignKey(Job, models.CASCADE)
    finished = models.DateTimeField()
    message_id = models.UUIDField(default=uuid.uuid4)
    body = models.TextField()
    tries = models.IntegerField(default=0)
    due = models.DateTimeField(
        null=True, db_index=True, help_text="Null once no try is left to make."
    )
    delivered = models.BooleanField(default=False)
    outcome = models.TextField(blank=True, help_text="Of the latest try.")

    class Meta:
        ordering = ("-pk",)
        constraints = (
            models.UniqueConstraint(fields=["job", "finished"], name="one_delivery_per_ending"),
        )

    def __str__(self) -> str:
        return f"Delivery {self.message_id}"


owns_files(Job)
