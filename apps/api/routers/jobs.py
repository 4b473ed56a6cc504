"""Following and cancelling jobs, and being told when they end."""

from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from apps.api.auth import member, owner
from apps.api.schemas import Body, JobOut
from apps.jobs import services as jobs
from apps.jobs import webhooks
from apps.jobs.models import Job, Webhook
from apps.teams.access import TeamRequest, owned
from webser.engine.records import Text

router = Router(tags=["jobs"])


class WebhookIn(Body):
    url: Text


class WebhookOut(Schema):
    url: str
    secret: str = Field(description="It signs each message, as Standard Webhooks describes.")
    is_active: bool = Field(description="False while whoever set it is not an owner.")


@router.get("/jobs/{int:pk}", response=JobOut)
def job(request: TeamRequest, pk: int) -> Any:
    return owned(request.team, Job, pk)


@router.post("/jobs/{int:pk}/cancel", response=JobOut, auth=member)
def cancel_job(request: TeamRequest, pk: int) -> Any:
    jobs.cancel(owned(request.team, Job, pk))
    return owned(request.team, Job, pk)


@router.get("/webhook", response=WebhookOut, auth=owner)
def webhook(request: TeamRequest) -> Any:
    return get_object_or_404(Webhook, team=request.team)


@router.put("/webhook", response=WebhookOut, auth=owner)
def set_webhook(request: TeamRequest, body: WebhookIn) -> Any:
    """Have each job that ends from now on announced at an address, under a new secret."""
    return webhooks.point_at(request.membership, body.url)


@router.delete("/webhook", auth=owner)
def remove_webhook(request: TeamRequest) -> Any:
    webhooks.remove(request.team)
    return {}
