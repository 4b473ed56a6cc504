"""Training on ratings, from the sheet to the model's file."""

import csv
import io

import numpy as np
import pytest
from django.test import Client

from apps.corpora.services import start_import
from apps.experiments.services import start_evaluation, start_run
from apps.experiments.spec import RunSpec
from apps.reports.models import ShareLink
from tests import needs, sounds
from tests.apps.helpers import at, body, finish, upload
from webser.engine import load
from webser.engine.errors import ExperimentError
from webser.engine.recipes import get_recipe

FORM = {"corpora": "rated", "protocol": "speakers", "folds": 2, "seed": 0, "shrinkage": 0.6}


def pitch(rating):
    return 100 + 3 * rating


@pytest.fixture
def rated(team, tmp_path):
    """`liveliness`, from 0 to 100, follows the pitch. `luck` follows nothing, and some clips lack it."""
    needs.weights(get_recipe("whisper").front_end({}))
    rng, lines = np.random.default_rng(0), ["file,speaker,emotion,liveliness,luck"]
    for n, rating in enumerate(rng.uniform(0, 100, 48).round(1)):
        sounds.write(tmp_path / f"rated/{n}.wav", sounds.hum(pitch(rating), seed=n))
        luck = f"{rng.uniform(1, 5):.2f}" if n % 6 else ""
        lines.append(f"{n}.wav,s{n % 4},{'happy' if rating > 50 else 'sad'},{rating},{luck}")
    (tmp_path / "rated/labels.csv").write_text("\n".join(lines))
    finish(start_import(team, tmp_path / "rated", name="rated"))
    return team.corpus_set.get()


def trained(client, team, **values):
    client.post(at(team, "runs/new/"), FORM | values)
    finish()
    return {result.rating: result for result in team.run_set.first().result_set.all()}


def test_ratings_are_learnt_beside_the_emotion_and_shown_everywhere(owner, team, rated):
    results = trained(owner, team)
    lively, luck = results["liveliness"], results["luck"]
    assert (results[""].uar > 0.8, lively.clips, luck.clips) == (True, 48, 40)
    assert lively.scores["ccc_interval"][0] > 0.7
    assert luck.scores["ccc_interval"][0] < 0 < luck.scores["ccc_interval"][1]
    figure = f"{lively.ccc:.3f}"
    for path in ("", "results/", "results/table.tex", f"runs/{lively.run_id}/"):
        assert figure in owner.get(at(team, path)).text
    assert figure in owner.get(lively.model.get_absolute_url()).text
    rows = csv.DictReader(io.StringIO(owner.get(at(team, "results/table.csv")).text))
    assert {row["rating"]: row["ccc"] for row in rows}["liveliness"] == str(lively.ccc)

    point, given, _ = lively.scatter["points"][0]
    clicked = owner.get(at(team, f"results/{lively.pk}/cell/"), {"point": point})
    clip = clicked.context["predictions"][0].clip
    assert clip.ratings["liveliness"] == given
    assert at(team, f"clips/{clip.pk}/audio/") in clicked.text

    report = owner.post(at(team, "reports/new/"), {"title": "Rated", "result": lively.pk})
    owner.post(f"{report['Location']}links/", {"days": 7})
    public = Client().get(ShareLink.objects.get().get_absolute_url()).text
    assert figure in public
    assert ".wav" not in public
    assert "/t/" not in public


def test_a_model_of_ratings_alone_moves_as_a_file(owner, team, rated, tmp_path):
    results = trained(owner, team, learn="ratings", ratings="liveliness")
    assert list(results) == ["liveliness"]
    file = body(owner.get(at(team, f"models/{results['liveliness'].model_id}/download/")))
    (tmp_path / "rated.webser").write_bytes(file)
    model = load(tmp_path / "rated.webser")
    said = [model.predict(sounds.hum(pitch(rating), seed=99)).ratings for rating in (20, 80)]
    assert said == [{"liveliness": pytest.approx(rating, abs=12)} for rating in (20, 80)]
    assert model.manifest.scores[0].ccc == results["liveliness"].ccc
    owner.post(at(team, "models/import/"), {"upload": upload(owner, {"copy.webser": file})})
    finish()
    copy = team.model_set.get(name="copy")
    assert f"{model.manifest.scores[0].ccc:.3f}" in owner.get(copy.get_absolute_url()).text
    finish(start_evaluation(copy, rated))
    assert [(r.rating, r.protocol) for r in copy.result_set.all()] == [("liveliness", "seen")]


def test_only_the_same_rating_is_compared(owner, team, rated):
    first, second = (trained(owner, team, seed=seed) for seed in (0, 1))
    for other, verdict in (("liveliness", "CCC differs by"), ("luck", "cannot be compared")):
        pair = {"result": [first["liveliness"].pk, second[other].pk]}
        assert verdict in owner.get(at(team, "results/compare/"), pair).text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "tree", "ratings_only": True}, "Only the Whisper recipes"),
        ({"ratings": ["warmth"]}, "There are: liveliness, luck"),
    ],
)
def test_ratings_that_cannot_be_learnt_are_refused(team, rated, options, message):
    with pytest.raises(ExperimentError, match=message):
        start_run(team, RunSpec(corpora=["rated"], **options))
