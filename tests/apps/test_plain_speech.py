"""Importing plain speech, learning from it and testing on it, by the page and by the API."""

import re

import pytest

from tests import needs, sounds
from tests.apps.helpers import at, finish, import_files, upload
from webser.engine.recipes import RECIPES
from webser.engine.sound.pcm import to_wav

FORM = {"corpora": "toy", "plain_corpora": "talk", "protocol": "speakers", "folds": 2, "seed": 0}


def talk(count):
    return {f"{n}.wav": to_wav(sounds.hum(100 + 5 * n, seed=n), 16_000) for n in range(count)}


@pytest.fixture
def plain(owner, team):
    import_files(owner, talk(8), name="talk", plain="on")
    return team.corpus_set.get(name="talk")


def test_the_form_trains_with_plain_speech_and_the_model_credits_it(owner, team, corpus, plain):
    needs.weights(RECIPES["whisper"].front_end({}))
    assert plain.summary["emotions"] == [["neutral", 8]]
    assert 'name="plain_corpora"' in owner.get(at(team, "runs/new/")).text
    assert re.search(
        r"<div hidden>\s*<fieldset.*\s*<legend>Plain",
        owner.get(at(team, "runs/new/?recipe=tree")).text,
    )
    owner.post(at(team, "runs/new/"), FORM | {"shrinkage": 0.6})
    finish()
    model, result = team.model_set.get(name="whisper"), team.result_set.get()
    assert (model.trained_on, result.clips) == ("toy", 24)
    assert result.uar > 0.9
    card = " ".join(owner.get(model.get_absolute_url()).text.split())
    assert "24 labelled clips and 8 of plain speech" in card
    assert "talk, as plain speech" in card

    owner.post(f"/api/models/{model.pk}/evaluate", {"corpus": "talk"}, "application/json")
    tested = owner.get(f"/api/results/{finish().result['results'][0]}").json()
    assert (tested["protocol"], tested["clips"], tested["accuracy"]) == ("seen", 8, 1)
    assert (
        "Saying nothing else would score 100%"
        in owner.get(team.result_set.last().get_absolute_url()).text
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"recipe": "tree", "plain_corpora": ["talk"]}, "Only the Whisper recipes"),
        ({"plain_corpora": ["talk"], "emotions": ["happy", "sad"]}, "must include neutral"),
        ({"plain_corpora": ["toy"]}, "no neutral clip by anyone"),
        ({"corpora": ["talk"]}, "at least two emotions"),
    ],
)
def test_the_api_imports_plain_speech_and_refuses_what_cannot_work(owner, corpus, spec, message):
    asked = {"upload": upload(owner, talk(2)), "name": "talk", "plain": True}
    owner.post("/api/corpora", asked, "application/json")
    finish()
    refusal = owner.post("/api/runs", {"corpora": ["toy"]} | spec, "application/json")
    assert message in refusal.json()["detail"]
