"""Telling a team's own program that a job has ended.

Workers look for endings, so one is announced however it came about, and whichever process died
meanwhile. Messages are signed as the Standard Webhooks specification describes.
"""

import asyncio
import base64
import hmac
import json
import secrets
import time
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.db.models.functions import Now

from apps.jobs.models import ACTIVE, Delivery, Job, Webhook
from apps.jobs.services import KEEP_LEFTOVERS
from apps.teams.models import Membership, Team
from webser.engine.errors import WebserError

_SECRET_PREFIX = "whsec_"
_RETRY_AFTER_SECONDS = (15, 60, 300, 1_800, 7_200, 21_600, 57_600)
_AT_ONCE = 10
"""For each webhook, so that one team's backlog holds up no other's."""
_SUBJECTS = ("recording", "reference", "run")


def point_at(maker: Membership, url: str) -> Webhook:
    """Set the team's webhook, under a new secret. Messages that still wait go to the new address."""
    # The HTTP client takes 0.1 s to import, which most processes have no use for.
    from apps.jobs import posting

    posting.addresses_of(posting.parse(url := url.strip()))
    secret = _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(24)).decode()
    values = {"maker": maker, "url": url, "secret": secret, "created": Now()}
    return Webhook.objects.update_or_create(team=maker.team, defaults=values)[0]


def remove(team: Team) -> None:
    Webhook.objects.filter(team=team).delete()


def announce() -> bool:
    """Send some of the messages that are due, and say whether there were any."""
    claimed = []
    for webhook in Webhook.objects.select_related("maker__user"):
        if webhook.is_active:
            _note_endings(webhook)
            due = webhook.delivery_set.filter(due__lte=Now()).order_by("due", "pk")
            claimed += [delivery for delivery in due[:_AT_ONCE] if _claim(delivery)]
    if not claimed:
        return False
    for delivery, (delivered, outcome) in zip(
        claimed, asyncio.run(_send_all(claimed)), strict=True
    ):
        done = {"delivered": True, "due": None} if delivered else {}
        Delivery.objects.filter(pk=delivery.pk).update(outcome=outcome, **done)
    return True


def _note_endings(webhook: Webhook) -> None:
    noted = Delivery.objects.filter(job=OuterRef("pk"), finished=OuterRef("finished"))
    recent = Job.objects.filter(team=webhook.team_id, finished__gt=Now() - KEEP_LEFTOVERS)
    ended = recent.filter(~Exists(noted), finished__gte=webhook.created).exclude(state__in=ACTIVE)
    fresh = [
        Delivery(webhook=webhook, job=job, finished=job.finished, body=_body(job), due=Now())
        for job in ended.order_by("finished")[:100]
        if job.finished
    ]
    Delivery.objects.bulk_create(fresh, ignore_conflicts=True)


def _body(job: Job) -> str:
    assert job.finished
    data = {
        name: getattr(job, name) for name in ("id", "kind", "title", "state", "error", "result")
    }
    data |= {"team": job.team_id} | {name: job.payload.get(name) for name in _SUBJECTS}
    return json.dumps(
        {"type": f"job.{job.state}", "timestamp": job.finished.isoformat(), "data": data}
    )


def _claim(delivery: Delivery) -> bool:
    """The next try is booked first, so a worker that dies while sending loses nothing."""
    waits = _RETRY_AFTER_SECONDS[delivery.tries :]
    due = Now() + timedelta(seconds=waits[0]) if waits else None
    untried = Delivery.objects.filter(pk=delivery.pk, tries=delivery.tries)
    return bool(untried.update(tries=delivery.tries + 1, due=due))


async def _send_all(deliveries: list[Delivery]) -> list[tuple[bool, str]]:
    return await asyncio.gather(*map(_send, deliveries))


async def _send(delivery: Delivery) -> tuple[bool, str]:
    from apps.jobs import posting

    name, now = str(delivery.message_id), str(int(time.time()))
    key = base64.b64decode(delivery.webhook.secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{name}.{now}.{delivery.body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "webser",
        "webhook-id": name,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        status = await posting.post(delivery.webhook.url, delivery.body.encode(), headers)
    except WebserError as error:
        return False, str(error)
    return 200 <= status < 300, f"It answered {status}."
