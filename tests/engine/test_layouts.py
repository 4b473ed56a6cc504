import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import needs, sounds
from tests.sounds import ingested, write
from webser.engine.corpora.fields import Fields
from webser.engine.corpora.files import Files
from webser.engine.corpora.guess import understand
from webser.engine.corpora.labels import Labeller
from webser.engine.corpora.paths import path_row
from webser.engine.corpora.records import Choices, Entry, UnclearLayoutError
from webser.engine.corpora.survey import survey
from webser.engine.corpora.table import Table
from webser.engine.emotions import emotion_name
from webser.engine.errors import CorpusError


def labelled(root, names, choices=None):
    for name in names:
        write(root / name)
    return {entry.file: (entry.emotion, entry.speaker) for entry in survey(root, choices).entries}


@pytest.mark.parametrize(
    ("folder", "layout", "clips", "speakers", "sad"),
    [("ravdess", "ravdess", 1_440, 24, 192), ("emodb", "emodb", 535, 10, 62), ("tess", "tess", 2_800, 2, 400),
     ("crema-d-sample", "crema-d", 14, 14, 4)],
)  # fmt: skip
def test_public_corpora_are_recognised(folder, layout, clips, speakers, sad):
    listing = survey(needs.data(f"corpora/{folder}"))
    assert (listing.layout.key, len(listing.entries), listing.skipped) == (layout, clips, [])
    assert len({entry.speaker for entry in listing.entries}) == speakers
    assert Counter(entry.emotion for entry in listing.entries)["sad"] == sad


def test_tess_despite_its_misspellings(tmp_path):
    names = [
        "OAF_neutral/OA_bite_neutral.wav",
        "OAF_Pleasant_surprise/OAF_bar_ps.wav",
        "YAF_pleasant_surprised/YAF_bar_ps.wav",
    ]
    assert list(labelled(tmp_path, names).values()) == [
        ("surprise", "OAF"),
        ("neutral", "OAF"),
        ("surprise", "YAF"),
    ]


@pytest.mark.parametrize("pattern", ["AudioData/{}/{}.wav", "ALL/{}_{}.wav"])
def test_savee_in_both_forms(tmp_path, pattern):
    names = [
        pattern.format(*parts)
        for parts in [("DC", "f10"), ("JE", "f10"), ("DC", "sa01"), ("DC", "su01")]
    ]
    found = labelled(tmp_path, names)
    assert [found[name] for name in names] == [
        ("fear", "DC"),
        ("fear", "JE"),
        ("sad", "DC"),
        ("surprise", "DC"),
    ]


def test_crema_d_with_its_one_odd_name_and_its_own_sheets(tmp_path):
    (tmp_path / "SentenceFilenames.csv").write_text("Stimulus_Number,Filename\n1,1040_ITH_SAD_X\n")
    found = labelled(tmp_path, ["AudioWAV/1040_ITH_SAD_X.wav", "AudioWAV/1001_DFA_ANG_XX.wav"])
    assert list(found.values()) == [("angry", "1001"), ("sad", "1040")]


def test_librispeech_and_common_voice_are_plain_speech_with_their_speakers(tmp_path):
    for name in ("84/121123/84-121123-0000", "174/50561/174-50561-0001"):
        write(tmp_path / f"libri/dev-clean/{name}.flac")
    for n in (1, 2):
        write(tmp_path / f"voice/fy-NL/clips/common_voice_fy-NL_{n}.mp3")
    (tmp_path / "voice/fy-NL/validated.tsv").write_text(
        "client_id\tpath\tsentence\tup_votes\n"
        f'{"a" * 128}\tcommon_voice_fy-NL_1.mp3\t"Goeie, sei hy, en, doe, neat; mear\t2\n'
        f"{'b' * 128}\tcommon_voice_fy-NL_2.mp3\tOant sjen\t2\n"
    )
    for folder, licence, speakers in [
        ("libri", "CC BY 4.0", ["174", "84"]),
        ("voice", "CC0 1.0", ["a" * 16, "b" * 16]),
    ]:
        listing = survey(tmp_path / folder)
        assert listing.layout.licence == licence
        assert [(e.emotion, e.speaker) for e in listing.entries] == [
            ("neutral", s) for s in speakers
        ]


def test_any_folder_can_be_plain_speech(tmp_path):
    for name in ("anna/sad story.wav", "ben/2.wav"):
        write(tmp_path / name)
    for fields, speakers in [({}, ["", ""]), ({"speaker": "folder 1"}, ["anna", "ben"])]:
        entries = survey(tmp_path, Choices(fields, plain=True)).entries
        assert [(e.emotion, e.speaker) for e in entries] == [("neutral", s) for s in speakers]


def test_kaggles_doubled_ravdess_gives_each_clip_once(tmp_path):
    root = sounds.write_corpus(tmp_path / "kaggle")
    shutil.copytree(root, tmp_path / "copy")
    (tmp_path / "copy").rename(root / "audio_speech_actors_01-24")
    kept, skipped = ingested(root, tmp_path / "store")
    assert len(kept) == len(skipped) == 24
    assert all("copy" in item.reason for item in skipped)


def test_ravdess_twins_and_stereo_files_are_kept(tmp_path):
    for take in ("01", "02"):
        shutil.copy(needs.data(f"corpora/ravdess/Actor_07/03-01-03-01-02-{take}-07.flac"), tmp_path)
    sounds.encode(tmp_path / "03-01-02-01-01-02-01.wav", [sounds.hum()] * 2, "pcm_s16le", 48_000)
    (stereo, first, second), skipped = ingested(tmp_path, tmp_path / ".store")
    assert first.digest == second.digest != stereo.digest
    assert not skipped


def test_folders_in_any_spelling(tmp_path):
    folders = ["Anger", "ANGRY", "ang", " happiness ", "fearful", "surprised", "Wistful"]
    found = labelled(
        tmp_path, [f"train/{folder}/a.wav" for folder in folders] + ["test/Anger/b.wav"]
    )
    assert Counter(found.values()) == {
        ("angry", ""): 4,
        ("happy", ""): 1,
        ("fear", ""): 1,
        ("surprise", ""): 1,
        ("Wistful", ""): 1,
    }


def test_folders_that_may_be_speakers_are_asked_about(tmp_path):
    names = [f"{who}/{emotion}/a.wav" for who in ("north", "south") for emotion in ("sad", "happy")]
    with pytest.raises(
        UnclearLayoutError, match=r"speaker may be in “folder 2” \(north, south"
    ) as asked:
        labelled(tmp_path, names)
    assert asked.value.reading.choices.fields["emotion"] == "folder 1"
    assert labelled(tmp_path, names, Choices({"speaker": "folder 2"}))["north/sad/a.wav"] == (
        "sad",
        "north",
    )
    assert labelled(tmp_path, names, Choices({"speaker": ""}))["north/sad/a.wav"] == ("sad", "")


def test_unknown_names_are_mapped_by_the_user(tmp_path):
    names = ["p1_x_1.wav", "p2_y_1.wav", "p2_z_1.wav"]
    with pytest.raises(UnclearLayoutError) as asked:
        labelled(tmp_path, names)
    assert asked.value.reading.values["part 2"] == ["x", "y", "z"]
    choices = Choices(
        {"emotion": "part 2", "speaker": "part 1"}, {"x": "Anger", "y": "sad", "z": ""}
    )
    assert labelled(tmp_path, names, choices) == {
        "p1_x_1.wav": ("angry", "p1"),
        "p2_y_1.wav": ("sad", "p2"),
    }


def test_two_public_corpora_in_one_folder_are_refused(tmp_path):
    with pytest.raises(CorpusError, match="both"):
        labelled(tmp_path, ["03a01Fa.wav", "03-01-01-01-01-01-01.wav"])


def test_faulty_files_are_flagged_or_skipped_with_their_cause(tmp_path):
    write(tmp_path / "sad/silent.wav", sounds.silence(1))
    write(tmp_path / "sad/clipped.wav", sounds.hum() * 20)
    write(tmp_path / "sad/short.wav", sounds.hum(seconds=0.5))
    write(tmp_path / "sad/tiny.wav", sounds.hum(seconds=0.1))
    write(tmp_path / "sad/long.wav", sounds.silence(301))
    (tmp_path / "sad/pointer.wav").write_text("version https://git-lfs.github.com/spec/v1\n")
    kept, skipped = ingested(tmp_path, tmp_path / ".store")
    assert [sound.fault for sound in kept] == ["clipped", "short", "silent"]
    for item, cause in zip(skipped, ["longer than 300 s", "Git LFS", "Too short"], strict=True):
        assert cause in item.reason


def test_the_digest_is_of_the_sound_not_of_the_file(tmp_path):
    samples = (np.rint(sounds.hum() * 32_768) / 32_768).astype("f")
    write(tmp_path / "sad/a.wav", samples)
    sounds.encode(tmp_path / "sad/b.flac", [samples], "flac")
    first, second = ingested(tmp_path, tmp_path / ".store")[0]
    assert first.digest == second.digest


@given(st.text())
def test_naming_an_emotion_twice_changes_nothing(label):
    assert emotion_name(emotion_name(label)) == emotion_name(label)


NO_SHEETS = Table(Path(), Files([], [], []), "", Choices())


@given(
    st.lists(st.text("ab_-. /é1", min_size=1).map("sad/{}x.wav".format), min_size=1, unique=True)
)
def test_any_file_names_give_entries_or_a_question(names):
    fields = Fields(map(path_row, names))
    try:
        label = Labeller(fields, understand(fields, NO_SHEETS, None, Choices()))
    except UnclearLayoutError as question:
        assert set(question.reading.choices.fields.values()) <= {"", *question.reading.values}  # noqa: PT017
    else:
        assert [label(Entry(name, "")).file for name in names] == names
