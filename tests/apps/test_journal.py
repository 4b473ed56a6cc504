import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.analysis.live.journal import Journal
from apps.analysis.live.messages import Start
from apps.registry.services import default_model
from webser.engine.timeline.stream import Segment


def say(journal, emotion, start, end, unsure=False):
    probabilities = {label: float(label == emotion) for label in journal.recording.labels}
    segment = Segment(
        start=start, end=end, channel=0, emotion=emotion, probabilities=probabilities, unsure=unsure
    )
    journal.append([segment], [], b"", seconds=end - journal.offset, last=False)


def test_shares_add_up_across_a_reconnection_without_rereading_segments(owner, team):
    model = default_model(team)
    first = Journal(owner.membership, model, Start.model_construct())
    say(first, "sad", 0, 1)
    say(first, "happy", 1, 3)
    resumed = Journal(owner.membership, model, Start.model_construct(resume=first.recording.pk))
    with CaptureQueriesContext(connection) as queries:
        say(resumed, "sad", 4, 8)
        say(resumed, "sad", 9, 10, unsure=True)
    assert not [query for query in queries if query["sql"].startswith("SELECT")]
    assert team.recording_set.get().shares == [
        ["sad", pytest.approx(5 / 8)],
        ["happy", pytest.approx(2 / 8)],
        ["unsure", pytest.approx(1 / 8)],
    ]
