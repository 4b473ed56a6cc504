"""After a deletion, no file holds the sound or anything that was computed from it."""

import os
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.analysis.services import delete_expired, new_recording
from apps.corpora import features
from apps.corpora.services import clips_of_speaker, delete_clips, engine_clips, start_import
from apps.jobs import services as jobs
from apps.registry.services import default_model
from apps.teams import folders
from apps.teams.models import Team
from tests import sounds
from tests.apps.helpers import JSON, at, finish, import_files, upload
from webser.engine.data.augmentation import robust_variants
from webser.engine.data.extraction import extract
from webser.engine.recipes import get_recipe
from webser.engine.sound.pcm import to_pcm16, to_wav


@pytest.fixture
def holders(settings):
    """The files in the data folder that hold some bytes."""

    def find(data):
        files = (path for path in (settings.HOME / "teams").rglob("*") if path.is_file())
        return [path for path in files if data[-2_000:] in path.read_bytes()]

    return find


def cache_features(team, clips):
    recipe = get_recipe("tree")
    with features.caching_for(team):
        extract(recipe.pipeline(recipe.resolve({})), robust_variants(clips)[:2])
    return cached(team)


def cached(team):
    return sorted(team.folder.rglob("*.npy"))


@pytest.mark.parametrize(("stored", "typed"), [("03", "3"), ("Bob", " bob")])
def test_a_speaker_is_found_however_the_name_is_typed(owner, team, corpus, holders, stored, typed):
    corpus.clip_set.filter(speaker="03").update(speaker=stored)
    sound = corpus.clip_set.filter(speaker=stored).first().path.read_bytes()
    address = at(team, f"corpora/{corpus.pk}/delete/?speaker=")
    assert "no speaker" in owner.post(address + "33", **JSON).json()["detail"]
    assert holders(sound)
    owner.post(address + typed)
    assert (corpus.clip_set.count(), holders(sound)) == (18, [])


@pytest.mark.parametrize("query", ["", "?speaker=01"])
def test_a_failed_import_keeps_no_copy_to_retry(owner, team, corpus, holders, query):
    clip = corpus.clip_set.filter(speaker="01").first()
    sound = clip.path.read_bytes()
    failed = import_files(owner, {clip.name: sound}, "failed", name="toy", add=True)
    assert len(holders(sound)) == 2
    owner.post(at(team, f"corpora/{corpus.pk}/delete/{query}"))
    assert holders(sound) == []
    jobs.retry(failed)
    assert "no longer kept" in finish(failed, "failed").error


def test_each_team_has_a_cache_that_goes_with_it(team, corpus, toy_folder):
    rivals = Team.objects.create(name="Rivals")
    finish(start_import(rivals, toy_folder, name="toy"))
    ours = engine_clips([corpus])[:2]
    theirs = cache_features(rivals, engine_clips(rivals.corpus_set.all())[:2])
    assert len(cache_features(team, ours)) == len(theirs) == 2
    delete_clips(corpus, corpus.clip_set.filter(pk=ours[0].id))
    assert (cached(team), cached(rivals)) == ([], theirs)
    rivals.delete()
    assert not any(path.exists() for path in theirs)


def test_features_stored_after_their_clip_was_deleted_go_too(team, corpus):
    clips = engine_clips([corpus])[:1]
    late = cache_features(team, clips)[0]
    with features.caching_for(team):
        delete_clips(corpus, clips_of_speaker(corpus, clips[0].speaker_name))
        late.touch()
    assert cached(team) == []


def test_a_recording_leaves_nothing_in_a_mixed_upload(owner, team, starter, holders):
    kept, unkept = (sounds.hum(seed=seed) for seed in (1, 2))
    files = {"bad.wav": b"<html>", "kept.wav": to_wav(kept, sounds.RATE)}
    owner.post(at(team, "recordings/"), {"upload": upload(owner, files)})
    bad, good = team.recording_set.order_by("name")
    finish(bad.job, "failed"), finish(good.job)
    assert holders(to_pcm16(kept)) == [good.sound_path]
    owner.post(f"{good.get_absolute_url()}delete/")
    assert holders(to_pcm16(kept)) == []

    files = {"unkept.wav": to_wav(unkept, sounds.RATE)}
    owner.post(at(team, "recordings/"), {"upload": upload(owner, files), "keep_audio": "false"})
    finish()
    asked = {"upload": upload(owner, files), "keep_audio": False}
    owner.post("/api/recordings", asked, "application/json")
    finish()
    assert team.recording_set.filter(name="unkept.wav", seconds__gt=0).count() == 2
    assert holders(to_pcm16(unkept)) == []


def test_recordings_expire_only_where_a_team_asks_for_that(owner, team):
    rivals = Team.objects.create(name="Rivals")
    old, theirs = (new_recording(default_model(each), "old") for each in (team, rivals))
    type(old).objects.update(created=timezone.now() - timedelta(days=8))
    recent = new_recording(default_model(team), "recent")
    sounds.write(old.sound_path)
    assert owner.post(at(team, "team/retention/"), {"recording_days": 0}).status_code == 400
    owner.post(at(team, "team/retention/"), {"recording_days": 7})
    delete_expired()
    assert set(type(old).objects.all()) == {recent, theirs}
    assert not old.folder.exists()


def test_a_folder_that_outlived_its_row_is_swept(team):
    kept, deleted = (new_recording(default_model(team), name) for name in "ab")
    stray, foreign = deleted.folder, deleted.folder.with_name("999999999")
    deleted.delete()
    for folder in (kept.folder, stray, foreign):
        folder.mkdir(parents=True)
        os.utime(folder, (0, 0))
    folders.sweep()
    assert [folder.exists() for folder in (kept.folder, stray, foreign)] == [True, False, True]
