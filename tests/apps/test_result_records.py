"""A result knows what it measured, and says so when that has changed or gone."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.corpora import services as corpora
from apps.experiments import table
from apps.experiments.models import Prediction
from apps.experiments.services import start_evaluation, start_run
from apps.experiments.spec import RunSpec
from apps.jobs import services as jobs
from apps.jobs.lease import Lease
from tests import sounds
from tests.apps.helpers import JSON, at, body, finish


@pytest.fixture
def other(team, tmp_path):
    root = sounds.write_corpus(tmp_path / "other", speakers=2, first_speaker=11)
    finish(corpora.start_import(team, root, name="other"))
    return team.corpus_set.get(name="other")


def columns(team):
    return table.build(team.result_set.all(), {}).columns


def verdict(client, team, *results):
    page = client.get(at(team, "results/compare/"), {"result": [each.pk for each in results]})
    return page.context["tests"][0][1]


def test_other_emotions_are_never_ranked_together(owner, team, train):
    runs = [train(emotions=pair) for pair in (["happy", "sad"], ["happy", "neutral"])]
    assert [(c.subject, len(c.cells)) for c in columns(team)] == [
        ("happy, sad", 1),
        ("neutral, happy", 1),
    ]
    assert [column.subject for column, _ in owner.get(at(team)).context["best"]] == [
        "happy, sad",
        "neutral, happy",
    ]
    assert "other emotions" in verdict(owner, team, *(r.result_set.get() for r in runs))["unfair"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda corpus, clips: corpora.relabel(corpus, clips, "sad"), "2 relabelled"),
        (lambda corpus, clips: corpora.set_excluded(corpus, clips, True), "2 excluded"),
        (lambda corpus, clips: corpora.set_speaker(corpus, clips, "02"), "2 given to another"),
        (corpora.delete_clips, "2 deleted"),
    ],
)
def test_a_changed_corpus_starts_a_new_column(owner, team, corpus, train, change, said):
    old = train().result_set.get()
    change(corpus, corpus.clip_set.filter(speaker="01", emotion="happy"))
    new = train().result_set.get()
    assert [(c.stale, len(c.cells)) for c in columns(team)] == [("", 1), ("changed since", 1)]
    assert [cell.pk for _, cell in owner.get(at(team)).context["best"]] == [new.pk]
    assert said in owner.get(old.get_absolute_url()).text
    assert said in owner.get(f"/api/results/{old.pk}").json()["changes"][0]
    assert verdict(owner, team, old, new) == {"unfair": "the corpus changed between the two tests"}


def test_a_change_that_is_undone_leaves_no_mark(team, corpus, train):
    train()
    for excluded in (True, False):
        corpora.set_excluded(corpus, corpus.clip_set.filter(speaker="01"), excluded)
    train()
    assert [(c.stale, len(c.cells)) for c in columns(team)] == [("", 2)]


def test_a_renamed_corpus_keeps_its_column_and_its_runs(owner, team, corpus, train):
    run = train()
    corpora.describe(corpus, name="acted", source="", licence="")
    owner.post(at(team, f"runs/{run.pk}/again/"))
    finish()
    assert [(c.tested_on, c.stale, len(c.cells)) for c in columns(team)] == [("acted", "", 2)]
    assert set(team.result_set.values_list("trained_on", flat=True)) == {"acted"}


def test_a_deleted_corpus_is_named_and_its_name_is_free(owner, team, corpus, train, toy_folder):
    run, imported = train(), team.job_set.get(kind="import")
    corpora.delete_corpus(corpus)
    finish(corpora.start_import(team, toy_folder, name="toy"))
    page = owner.get(run.get_absolute_url()).text
    assert "The corpus “toy” has been deleted" in page
    assert "Run again" not in page
    again = owner.post(at(team, f"runs/{run.pk}/again/"), **JSON)
    assert "cannot be run again" in again.json()["detail"]
    imported.refresh_from_db()
    assert imported.link == ""
    train()
    assert [c.stale for c in columns(team)] == ["", "corpus deleted"]


def test_a_deleted_model_is_said_to_be(owner, team, train, other):
    run = train()
    job = finish(start_evaluation(run.model, other, stress=True))
    owner.post(at(team, f"models/{run.model.pk}/delete/"))
    assert "Its model has been deleted" in owner.get(run.get_absolute_url()).text
    assert "model deleted" in owner.get(at(team, "results/")).text
    job.refresh_from_db()
    assert job.link == ""


def test_tests_of_a_model_outlive_its_run(owner, team, train, other):
    run = train(test_corpora=["other"])
    finish(start_evaluation(run.model, other))
    owner.post(at(team, f"runs/{run.pk}/delete/"))
    assert [(r.tested_on, r.prediction_set.count()) for r in run.model.result_set.all()] == [
        ("other", 12),
        ("other", 12),
    ]
    assert team.result_set.count() == 2
    assert run.model.get_absolute_url() in owner.get(at(team, "results/")).text


@pytest.mark.parametrize(
    ("speakers", "options", "split"),
    [
        ("1234", {}, "4 speaker folds"),
        ("1122", {"folds": 0}, "2 speaker folds"),
        (["", "", "", ""], {}, "5 folds of random clips"),
        ("1234", {"protocol": "random"}, "random 80/20"),
    ],
)
def test_a_run_names_the_split_that_it_made(owner, corpus, train, speakers, options, split):
    for number, name in enumerate(speakers, 1):
        corpora.set_speaker(corpus, corpus.clip_set.filter(name__contains=f"_0{number}/"), name)
    run = train(**{"folds": 5} | options)
    assert owner.get(run.get_absolute_url()).context["settings"]["split"] == split


def test_an_official_split_scores_test_alone_and_exports_itself(owner, team, corpus, train):
    for speaker, part in (("01", "train"), ("02", "train"), ("03", "dev"), ("04", "test")):
        corpora.set_split(corpus, corpus.clip_set.filter(speaker=speaker), part)
    run = train(protocol="official")
    folds = SimpleUploadedFile("f.csv", body(owner.get(at(team, f"runs/{run.pk}/folds.csv"))))
    form = {"corpora": "toy", "protocol": "speakers", "folds": 5, "seed": 0, "fold_file": folds}
    owner.post(at(team, "runs/new/?recipe=tree"), form)
    finish()
    assert [each.split for each in team.run_set.all()] == [
        f"{source}: 12 train, 6 dev, 6 test" for source in ("fold file", "official split")
    ]
    for result in team.result_set.all():
        assert set(result.prediction_set.values_list("speaker", flat=True)) == {"04"}
        assert [each["name"] for each in result.model.manifest["speakers"]] == ["01", "02"]


def test_a_deleted_speaker_leaves_no_prediction_score_or_name(owner, team, corpus, train):
    run = train()
    corpora.delete_clips(corpus, corpora.clips_of_speaker(corpus, "3"))
    result = run.result_set.get()
    assert [each["name"] for each in result.scores["speakers"]] == ["01", "02", "04"]
    assert (result.clips, Prediction.objects.count()) == (24, 18)
    for path in (f"runs/{run.pk}/folds.csv", f"results/{result.pk}/predictions.csv"):
        text = body(owner.get(at(team, path)))
        assert (text.count(b"Actor_02"), text.count(b"Actor_03")) == (6, 0)
    corpora.delete_corpus(corpus)
    assert not Prediction.objects.exists()
    assert owner.get(result.get_absolute_url()).status_code == 200


def during(monkeypatch, stage, act):
    """Do something once, when the next job first reports a stage."""
    report, pending = Lease.progress, [act]

    def progress(lease, name, done):
        if stage in name and pending:
            pending.pop()()
        report(lease, name, done)

    monkeypatch.setattr(Lease, "progress", progress)


@pytest.mark.parametrize("stage", ["Fold 1", "Testing: "])
def test_a_test_corpus_deleted_during_a_run_is_the_reason(team, corpus, other, monkeypatch, stage):
    run = start_run(team, RunSpec(recipe="tree", corpora=["toy"], test_corpora=["other"], folds=2))
    during(monkeypatch, stage, other.delete)
    assert "“other” was deleted during the run" in finish(run.job, "failed").error
    jobs.retry(run.job)
    finish(run.job)
    run.refresh_from_db()
    assert [result.tested_on for result in run.result_set.all()] == ["toy"]
    assert "“other” was deleted, and so not tested on" in run.warnings[0]


def test_a_failed_runs_checkpoints_go_with_a_deleted_clip(team, corpus, other, monkeypatch):
    run = start_run(team, RunSpec(recipe="tree", corpora=["toy"], folds=2))
    during(monkeypatch, "Final model", lambda: 1 / 0)
    finish(run.job, "failed")
    assert len(list(run.job.folder.rglob("*.webser"))) == 2
    corpora.delete_clips(corpus, corpora.clips_of_speaker(corpus, "3"))
    assert not run.job.folder.exists()
