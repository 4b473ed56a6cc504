"""Teach it my voice: keeping a user's takes, and starting the job that learns from them."""

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from apps.analysis.models import VoiceTake
from apps.jobs.models import Job
from apps.jobs.services import enqueue
from apps.registry.models import Model
from apps.teams.models import Membership
from apps.ui.forms import clean_name
from webser.engine.arrays import Floats
from webser.engine.errors import AudioError, WebserError
from webser.engine.sound.audio import SPEECH_RATE, resample
from webser.engine.sound.pcm import to_wav
from webser.engine.sound.speech import holds_speech

SENTENCES = ("The train leaves at half past nine.", "I put the keys on the kitchen table.")
"""They say nothing about feelings, so that only the voice can."""


def takes_of(membership: Membership) -> QuerySet[VoiceTake]:
    return VoiceTake.objects.filter(team=membership.team, user=membership.user)


@transaction.atomic
def save_take(
    membership: Membership, samples: Floats, *, rate: int, emotion: str, sentence: int
) -> VoiceTake:
    speech = resample(samples, rate, SPEECH_RATE)
    if len(speech) > 30 * SPEECH_RATE or not holds_speech(speech):
        raise AudioError("No sentence was heard. Check the microphone, and say it again.")
    key = {"emotion": clean_name(emotion, "emotion"), "sentence": sentence}
    takes_of(membership).filter(**key).delete()
    take = VoiceTake.objects.create(team=membership.team, user=membership.user, **key)
    take.folder.mkdir(parents=True, exist_ok=True)
    take.path.write_bytes(to_wav(speech, SPEECH_RATE))
    return take


def start_teaching(membership: Membership, model: Model) -> Job:
    labels = model.manifest["labels"]
    if takes_of(membership).filter(emotion__in=labels).count() < len(SENTENCES) * len(labels):
        raise WebserError("Record both sentences in every emotion first.")
    name = f"{membership.user.username[:80]}'s voice"
    link = reverse("voice", args=[membership.team_id])
    return enqueue(
        membership.team,
        "personalise",
        f"Learn {name}",
        link=link,
        model=model.pk,
        user=membership.user_id,
        name=name,
    )
