from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from webser.engine.data.augmentation import (
    emorec2_variants,
    plain_variants,
    robust_variants,
    varied_variants,
)
from webser.engine.data.clips import Clip
from webser.engine.data.fold_file import read_fold_file
from webser.engine.data.plain_speech import choose_plain
from webser.engine.data.protocols import partition
from webser.engine.data.speakers import Speaker
from webser.engine.data.splits import validation_split
from webser.engine.errors import ExperimentError


def who(name, origin="c"):
    return Speaker(origin=origin, name=name) if name else None


def clip(digest, emotion, speaker):
    return Clip(
        Path(), f"{digest:032x}", emotion, f"{speaker}-{digest}.wav", who(speaker), origin="c"
    )


GRID = [clip(100 * s + n, "ab"[n % 2], f"{s:02}") for s in range(1, 9) for n in range(10)]
corpora = st.lists(
    st.builds(clip, st.integers(0, 60), st.sampled_from("abc"), st.sampled_from("12345")),
    min_size=20,
    max_size=60,
)


@given(
    corpora, st.sampled_from(["speakers", "random"]), st.sampled_from([0, 2, 5]), st.integers(0, 9)
)
def test_no_sound_and_no_unseen_voice_is_on_both_sides(clips, protocol, folds, seed):
    assume(len({c.speaker_name for c in clips}) > 1)
    try:
        made = partition(clips, protocol, folds=folds, seed=seed)
    except ExperimentError:
        assume(False)
    for split in made.splits.values():
        train, test = ([made.clips[at] for at in side] for side in (split.train, split.test))
        assert {c.digest for c in train}.isdisjoint(c.digest for c in test)
        if protocol == "speakers":
            assert {c.speaker_name for c in train}.isdisjoint(c.speaker_name for c in test)
    if protocol == "speakers":
        assert made.kind == "speakers"
        assert sorted(at for split in made.splits.values() for at in split.test) == list(
            range(len(clips))
        )


@given(st.permutations(GRID), st.sampled_from(["speakers", "random"]))
def test_the_order_of_the_clips_does_not_matter(clips, protocol):
    assert partition(clips, protocol) == partition(GRID, protocol)


@pytest.mark.parametrize(("origin", "folds"), [("corrections", 8), ("emodb", 16)])
def test_namesakes_in_a_teams_own_corpora_are_held_out_together(origin, folds):
    more = [
        replace(c, digest=f"f{c.digest[1:]}", origin=origin, speaker=who(c.speaker_name, origin))
        for c in GRID
    ]
    assert len(partition(GRID + more, folds=0).splits) == folds


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("jan", "Anna"), ("feb", "anna"), True),
        (("jan", "01"), ("feb", "1"), True),
        (("jan", "a/b"), ("jan", "c/b"), False),
        (("ravdess", "03"), ("emodb", "03"), False),
        (("ravdess", "03"), ("jan", "03"), False),
    ],
)
def test_when_two_speakers_are_one_person(one, other, same):
    assert len({who(name, origin) for origin, name in (one, other)}) == 2 - same


def test_a_fold_file_that_parts_namesakes_is_marked_as_seen():
    more = [
        replace(c, digest=f"f{c.digest[1:]}", origin="d", speaker=who(c.speaker_name, "d"))
        for c in GRID
    ]
    rows = "".join(
        f"{corpus},{s:02},{fold}\n" for corpus, fold in ("c1", "d2") for s in range(1, 9)
    )
    made = partition(
        GRID + more, fold_file=read_fold_file("f.csv", f"corpus,speaker,fold\n{rows}".encode())
    )
    assert made.kind == "seen"
    assert "People of the same name are in training and test" in made.notes[0]


def test_protocols_give_the_folds_that_they_promise():
    assert [len(s.test) for s in partition(GRID, folds=4).splits.values()] == [20] * 4
    assert len(partition(GRID, folds=0).splits) == 8
    assert partition(GRID).kind == "speakers"
    random = partition(GRID, "random")
    assert (random.kind, sorted(random.clips[at].emotion for at in random.splits[1].test)) == (
        "random",
        [*"a" * 8, *"b" * 8],
    )


def test_without_speakers_the_score_says_that_they_may_be_shared():
    made = partition([clip(n, "ab"[n % 2], "") for n in range(20)])
    assert made.kind == "random"
    assert "speakers may be shared" in made.notes[0]


def test_a_random_split_warns_when_the_speaker_gives_the_label_away():
    made = partition([clip(n, "ab"[n % 2], "xy"[n % 2]) for n in range(20)], "random")
    assert "measures the speaker" in made.notes[0]


def test_validation_holds_out_whole_speakers():
    split = validation_split(GRID, by_speaker=True, seed=0)
    assert len(split.test) == 10
    assert {GRID[at].speaker for at in split.test}.isdisjoint(
        GRID[at].speaker for at in split.train
    )


def test_augmentation_mixes_in_only_other_training_voices():
    training = GRID[:40]
    variants = emorec2_variants(training)
    assert len({variant.key for variant in variants}) == 400
    mixed = [(variant.clip, sound) for variant in variants for sound in variant.sounds]
    assert len(mixed) == 120
    assert all(sound in training and sound.speaker != own.speaker for own, sound in mixed)


def test_babble_is_the_same_in_every_fold_and_comes_from_training_clips():
    training = [clip for clip in GRID if clip.speaker != GRID[0].speaker]
    variants = robust_variants(training)
    assert len({variant.key for variant in variants}) == 5 * len(training)
    assert set(variants) < set(robust_variants(GRID))
    assert {sound for variant in robust_variants(GRID[::2]) for sound in variant.sounds} <= set(
        GRID[::2]
    )


def test_an_altered_copy_is_the_same_in_every_fold():
    variants = varied_variants(GRID[10:], 2)
    assert [bool(variant.effects) for variant in variants] == [False, True, True] * 70
    assert set(variants) < set(varied_variants(GRID, 3))
    assert len({variant.effects for variant in variants}) > 20


def test_plain_speech_has_many_speakers_and_none_that_could_be_tested(monkeypatch):
    monkeypatch.setattr("webser.engine.data.plain_speech.MAX_CLIPS", 6)
    labelled = [clip(1, "neutral", "anna"), clip(2, "sad", "ben")]
    talkative = [clip(100 + n, "neutral", "carl") for n in range(50)]
    rare = [clip(900 + n, "neutral", f"guest {n}") for n in range(4)]
    unusable = [clip(3, "neutral", "Anna"), clip(2, "neutral", "dora"), clip(4, "sad", "eve")]
    chosen = choose_plain(talkative + unusable + rare, labelled)
    assert set(chosen) == {*talkative[:2], *rare}
    assert {sound for variant in plain_variants(talkative) for sound in variant.sounds} <= set(
        talkative
    )
    with pytest.raises(ExperimentError, match="no neutral clip by anyone"):
        choose_plain(unusable, labelled)
    with pytest.raises(ExperimentError, match="must include neutral"):
        choose_plain(rare, labelled[1:])


def test_a_small_neutral_class_is_doubled():
    clips = [clip(n, "neutral" if n < 4 else "sad", "1") for n in range(12)]
    assert sum(variant.clip.emotion == "neutral" for variant in emorec2_variants(clips)) == 80


FOLDS = "speaker,fold\n" + "".join(f"{s:02},{1 + s % 2}\n" for s in range(1, 9))


@pytest.mark.parametrize(
    "text",
    [
        FOLDS,
        FOLDS.replace("\n0", "\n"),
        "\ufeffMy folds\n\n" + FOLDS.replace(",", ";"),
        FOLDS.replace("02,1", "02,\uff11"),
        FOLDS.replace("speaker,fold", "Actor , Fold"),
        FOLDS.replace("02,1", "02,1e+00").replace("04,1", "04,1.0"),
        FOLDS + "Total,12\n",
        FOLDS + "TOTAL,\n",
    ],
)
def test_a_fold_file_however_it_was_saved(text):
    assert read_fold_file("f.csv", text.encode()).assign(GRID) == [
        str(1 + int(c.speaker_name) % 2) for c in GRID
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01,1\n02,2\n", "needs a header"),
        (FOLDS + "1,1\n", "line 10 puts the speaker 1 in a second fold"),
        (FOLDS.replace("08,1\n", ""), "no row for the speaker 08"),
        (FOLDS.replace("08,1", "08,"), "line 9 lacks"),
        (FOLDS.replace("08,1", "08,#REF!"), "line 9: the folds mix numbers and words"),
        (FOLDS.replace("08,1", "08,1.5"), "line 9: the fold “1.5” is not a whole number"),
        (FOLDS.replace(",1", ",test").replace(",2", ",tarin"), "only be “train” and “dev”"),
        (FOLDS.replace(",2", ",1"), "at least two folds"),
    ],
)
def test_a_faulty_fold_file_names_its_cause(text, message):
    with pytest.raises(ExperimentError, match=message):
        read_fold_file("f.csv", text.encode()).assign(GRID)
