"""A release that ships another starter. Small models of the fixtures stand in for the shipped ones."""

import pytest

from apps.analysis.live.journal import Journal
from apps.analysis.live.messages import Start
from apps.analysis.services import new_recording
from apps.experiments.models import Result
from apps.jobs.models import State
from apps.jobs.services import enqueue
from apps.registry.services import choices, choose, classifier_of, default_model, register
from apps.teams.models import Team
from tests import format_1
from webser.backup.archive import restore_backup
from webser.engine.model import model_file


@pytest.fixture
def ship(monkeypatch):
    def replace_with(name):
        path = format_1.FOLDER / "models" / f"{name}.webser"
        monkeypatch.setattr(model_file, "STARTER", path)
        return path.read_bytes()

    return replace_with


def test_a_restored_installation_gets_the_new_starter_and_keeps_the_one_it_used(ship):
    restore_backup(format_1.BACKUP)
    lab, annex = Team.objects.all()
    used, unused = (team.model_set.get(name="starter") for team in (lab, annex))
    old_file, new_file = used.path.read_bytes(), ship("mlp")

    new = default_model(lab)
    assert (new.name, new.recipe, new.path.read_bytes()) == ("starter", "mlp", new_file)
    kept = choose(lab, "starter-0.1")
    assert (kept.pk, kept.path.read_bytes()) == (used.pk, old_file)
    assert sorted(lab.recording_set.values_list("model_name", flat=True)) == [
        "starter-0.1",
        "starter-0.1",
        "tree",
        "tree",
    ]
    assert [result.name for result in kept.result_set.all()] == ["starter-0.1"]
    assert lab.job_set.get(state=State.QUEUED).title == "Test starter-0.1 on Übrige"

    assert choices(annex) == ["borrowed", "starter"]
    assert choose(annex, "starter").path.read_bytes() == new_file
    assert not unused.folder.exists()


def a_recording(model):
    new_recording(model, "call")


def a_result(model):
    figures = dict.fromkeys(("clips", "uar", "accuracy", "macro_f1"), 1)
    Result.objects.create(team=model.team, model=model, held_out=False, scores={}, **figures)


def a_waiting_job(model):
    enqueue(model.team, "evaluate", "Test", model=model.pk)


def a_personal_model(model):
    personal = register(model.team, "my voice", classifier_of(model))
    model.team.job_set.create(
        kind="personalise",
        state=State.DONE,
        payload={"model": model.pk},
        result={"model": personal.pk},
    )
    return personal


def a_deleted_personal_model(model):
    a_personal_model(model).delete()


def a_finished_download(model):
    model.team.job_set.create(kind="prepare", state=State.DONE, payload={"model": model.pk})


@pytest.mark.parametrize(
    ("use", "kept"),
    [
        (a_recording, True),
        (a_result, True),
        (a_waiting_job, True),
        (a_personal_model, True),
        (a_deleted_personal_model, False),
        (a_finished_download, False),
    ],
)
def test_the_old_starter_stays_only_if_something_was_made_with_it(team, ship, use, kept):
    ship("forest")
    use(default_model(team))
    ship("mlp")
    assert default_model(team).recipe == "mlp"
    assert ("starter-0.1" in choices(team)) == kept


def test_each_release_replaces_the_starter_once_under_a_free_name(team, ship):
    for name in ("forest", "forest", "mlp", "mlp", "cnn1d"):
        ship(name)
        a_recording(default_model(team))
    assert dict(team.model_set.values_list("name", "recipe")) == {
        "starter-0.1": "forest",
        "starter-0.1-2": "mlp",
        "starter": "cnn1d",
    }
    names = [recording.model_name for recording in team.recording_set.order_by("pk")]
    assert names == ["starter-0.1", "starter-0.1", "starter-0.1-2", "starter-0.1-2", "starter"]


def test_a_live_recording_is_not_resumed_with_the_new_starter(owner, team, ship):
    ship("forest")
    before = Journal(owner.membership, default_model(team), Start.model_construct()).recording
    ship("mlp")
    again = Start.model_construct(resume=before.pk)
    assert Journal(owner.membership, default_model(team), again).recording != before
