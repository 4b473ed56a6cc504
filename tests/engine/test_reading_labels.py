"""Which field is taken for which label. No file here holds sound, as a survey decodes nothing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import needs
from webser.engine.corpora.agreement import rating_agreement, vote_agreement
from webser.engine.corpora.records import Choices, LabelError, UnclearLayoutError
from webser.engine.corpora.survey import survey
from webser.engine.sheets import SheetError, read_rows

ABC = ["a.wav", "b.wav", "c.wav"]


@pytest.fixture
def read(tmp_path):
    def listing(audio, sheets=(), **choices):
        for name, text in {**dict.fromkeys(audio, ""), **dict(sheets)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return survey(tmp_path, Choices(**choices))

    return listing


def each(listing, *labels):
    rows = [tuple(getattr(entry, label) for label in labels) for entry in listing.entries]
    return rows if len(labels) > 1 else [row[0] for row in rows]


def test_names_that_may_hold_speakers_are_asked_about(read):
    names = ["anna_angry_0.flac", "anna_sad_1.flac", "ben_angry_0.flac", "ben_sad_1.flac"]
    with pytest.raises(UnclearLayoutError, match="anna, ben") as asked:
        read(names)
    offered = asked.value.reading.choices.fields
    assert each(read(names, fields=offered), "speaker") == ["anna", "anna", "ben", "ben"]


@pytest.mark.parametrize("header", ["Speaker No", "speaker_code", "Talker", "Actor #", "SpkID"])
def test_a_speaker_column_under_many_headers(read, header):
    listing = read(ABC[:2], {"l.csv": f"file,emotion,{header}\na,sad,1\nb,sad,2"})
    assert each(listing, "speaker", "ratings") == [("1", {}), ("2", {})]


@pytest.mark.parametrize("header", ["Perceived emotion", "Feeling"])
def test_a_category_does_not_outrank_the_emotions(read, header):
    text = f"file,Category,{header}\na,scripted,sad\nb,improvised,Anger"
    assert each(read(ABC[:2], {"l.csv": text}), "emotion") == ["sad", "angry"]


@pytest.mark.parametrize(
    ("audio", "text"),
    [
        (ABC[:2], "file,Perceived emotion,Intended emotion\na,sad,sad\nb,sad,happy"),
        (["sad/a.wav", "happy/b.wav"], "file,Category\na,scripted\nb,improvised"),
    ],
)
def test_rival_emotions_are_asked_about(read, audio, text):
    with pytest.raises(UnclearLayoutError, match="The emotion may be in"):
        read(audio, {"l.csv": text})


def test_numbered_and_lettered_classes_stay_as_they_are(read):
    for labels in ("012", "ABC"):
        text = "file,label\n" + "\n".join(map(",".join, zip(ABC, labels, strict=True)))
        assert each(read(ABC, {"l.csv": text}), "emotion", "ratings") == [(x, {}) for x in labels]


@pytest.mark.parametrize("folders", [["wav"], ["wav", "laryngo"]])
def test_emodb_in_audformat(read, folders):
    names = ["03a01Fa", "08a01Wb", "12a02Tcxx"]
    rows = [
        f"wav/{n}.wav,{e},0.9"
        for n, e in zip(names, ["happiness", "anger", "sadness"], strict=True)
    ]
    header = "file,emotion,emotion.confidence\n"
    sheets = {
        "db.emotion.csv": header + "\n".join(rows),
        "db.emotion.categories.train.gold_standard.csv": header + rows[0],
        "db.emotion.categories.test.gold_standard.csv": header + rows[2],
        "db.laryngo.emotion.csv": header + "\n".join(rows).replace("wav/", "laryngo/"),
        "db.files.csv": "file,duration,speaker\n"
        + "\n".join(f"wav/{name}.wav,0 days 00:00:02,{int(name[:2])}" for name in names),
        "db.speaker.csv": "speaker,age,gender\n3,31,male\n8,34,female\n12,30,male",
    }
    listing = read([f"{folder}/{name}.wav" for folder in folders for name in names], sheets)
    assert each(listing, "file", "emotion", "speaker", "split", "ratings") == [
        ("wav/03a01Fa.wav", "happy", "03", "train", {}),
        ("wav/08a01Wb.wav", "angry", "08", "", {}),
        ("wav/12a02Tcxx.wav", "sad", "12", "test", {}),
    ]
    assert listing.layout.licence == "CC BY 4.0"
    assert ["laryngogram" in s.reason for s in listing.skipped] == [True] * 3 * (len(folders) - 1)


def test_emodb_keeps_its_speakers_and_terms_under_a_sheet(tmp_path):
    files = sorted(needs.data("corpora/emodb").rglob("*.flac"))
    for file in files:
        (tmp_path / file.name).touch()
    rows = "\n".join(f"{file.name},{file.stem[5]}" for file in files)
    (tmp_path / "metadata.csv").write_text(f"file_name,label\n{rows}")
    listing = survey(tmp_path)
    assert (len(listing.entries), len(set(each(listing, "speaker")))) == (535, 10)
    assert (set(each(listing, "origin")), listing.layout.licence) == ({"emodb"}, "CC BY 4.0")


def test_a_crema_d_clone_gives_each_utterance_once_with_the_votes_on_its_voice(read):
    names = ["1001_IEO_HAP_LO", "1002_IEO_ANG_HI"]
    forms = ["AudioWAV/{}.wav", "AudioMP3/{}.mp3", "VideoFlash/{}.flv"]
    sheets = {
        "processedResults/tabulatedVotes.csv": '"",A,D,F,H,N,S,fileName,emoVote,meanEmoResp\n'
        f"100001,0,0,0,3,6,0,{names[0]},N,62\n100002,5,5,0,0,0,0,{names[1]},A:D,70.5\n"
        f"200001,0,0,0,9,0,0,{names[0]},H,80\n300001,0,0,0,8,1,0,{names[0]},H,70",
        "VideoDemographics.csv": "ActorID,Age,Sex\n1001,51,Male\n1002,21,Female",
        "finishedResponses.csv": f"localid,clipName,respEmo\n1,{names[0]},H\n2,{names[0]},N",
    }
    audio = [form.format(name) for form in forms for name in names]
    listing = read(audio, sheets)
    assert each(listing, "file", "emotion", "sex", "votes", "ratings") == [
        (audio[0], "happy", "male", {"happy": 3, "neutral": 6}, {}),
        (audio[1], "angry", "female", {"angry": 5, "disgust": 5}, {}),
    ]
    assert ["another format" in item.reason for item in listing.skipped] == [True] * 4
    heard = read(audio, fields={"emotion": "vote counts"})
    assert each(heard, "emotion") == ["neutral"]
    assert any("tie" in item.reason for item in heard.skipped)


def test_ravdess_song_and_video_are_kept_apart(read, tmp_path):
    song, speech = "03-02-03-01-01-01-01.wav", "03-01-03-01-01-01-01.wav"
    assert each(read([song]), "file") == [song]
    listing = read([speech, "01-01-03-01-01-01-01.mp4"])
    assert each(listing, "file") == [speech]
    assert [item.reason[:6] for item in listing.skipped] == ["Song, ", "A copy"]


def test_a_sheet_may_name_an_utterance_that_comes_in_two_formats(read):
    listing = read(["wav/a.wav", "mp3/a.mp3"], {"l.csv": "file,emotion\na,sad"})
    assert each(listing, "file") == ["wav/a.wav"]


def test_too_many_labels_are_refused_before_any_decoding(read):
    rows = "\n".join(f"a.wav,{n},{n + 1},label {n}" for n in range(2_000))
    with pytest.raises(LabelError, match="2,000 different labels"):
        read(["a.wav"], {"l.csv": f"file,start,end,emotion\n{rows}"})


@pytest.mark.parametrize(
    ("audio", "sheets"),
    [
        (ABC, {"l.csv": "file,emotion,split\na,sad,Train\nb,sad,validation\nc,sad,Test1"}),
        (ABC, {"l.csv": "file,emotion,use\na,sad,training\nb,sad,val\nc,sad,test"}),
        (ABC, {"l.csv": "file,emotion\na,sad\nb,sad\nc,sad", "s.csv": "path,set\na,train\nb,dev\nc,test"}),
        (ABC, {"train.csv": "file,emotion\na,sad", "x_dev.tsv": "path\tlabel\nb\tsad",
               "test.csv": "file,emotion\nc,sad"}),
        (["train/sad/a.wav", "valid/sad/b.wav", "test_set/sad/c.wav"], {}),
    ],
)  # fmt: skip
def test_an_official_split_from_a_column_from_sheets_or_from_folders(read, audio, sheets):
    found = {e.file[-5]: (e.emotion, e.split) for e in read(audio, sheets).entries}
    assert found == {"a": ("sad", "train"), "b": ("sad", "dev"), "c": ("sad", "test")}


def test_a_folder_or_a_sheet_that_is_merely_called_test_is_no_split(read):
    assert each(read(["test/a.wav"], {"test.csv": "file,emotion\na,sad"}), "split") == [""]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"l.csv": "file,emotion,split\na,sad,train\nb,sad,tset"}, "line 3: the split “tset”"),
        ({"train.csv": "file,emotion\na,sad", "test.csv": "file,emotion\na,sad"}, "“a.wav” again"),
        ({"l.csv": "file,arousal\na,1\na,2"}, "say which field is the rater"),
        ({"l.csv": "file,valence\n" + "a,1\n" * 9 + "b,01. Mai"}, "line 11: “01. Mai” is not a"),
        ({"l.csv": "file,valence\na,1\nb,?"}, "line 3: “.” is not a number"),
        ({"l.csv": "file;effort\na;950\nb;1,200"}, "decimals or thousands"),
    ],
)
def test_a_doubtful_split_or_rating_names_its_cause(read, sheets, message):
    with pytest.raises(LabelError, match=message):
        read(ABC, sheets)


@pytest.mark.parametrize("emotions", [("", "", ""), (";emotion", ";sad", ";happy")])
def test_numeric_columns_are_ratings_alone_or_beside_an_emotion(read, emotions):
    text = "ID;file;Age;EmoAct;Valence (1-9);Warmth{}\n1;a;30;2,5;7;\u22121{}\n2;b;41;4;;3{}"
    listing = read(ABC[:2], {"l.csv": text.format(*emotions)})
    assert each(listing, "emotion", "ratings") == [
        (emotions[1][1:], {"arousal": 2.5, "valence": 7, "warmth": -1}),
        (emotions[2][1:], {"arousal": 4, "warmth": 3}),
    ]


def test_a_label_on_a_scale_never_becomes_classes(read):
    sheets = {"l.csv": "file,label\na,0.25\nb,0.5"}
    assert each(read(ABC[:2], sheets), "emotion", "ratings")[0] == ("", {"label": 0.25})
    with pytest.raises(UnclearLayoutError, match="Read it as a rating"):
        read(ABC[:2], sheets, fields={"emotion": "label"})


@pytest.mark.parametrize(
    ("sheets", "fields"),
    [
        ({"l.csv": "file,Rater ID,emotion,arousal\na,1,sad,1\na,2,Sadness,1\na,3,ang,4"}, {}),
        ({"l.csv": "file,emotion,arousal\na,sad,1\na,sad,1\na,angry,4"}, {"rater": "each row"}),
        ({"l.csv": "file,emotion_1,emotion_2,emotion_3,r1_arousal,r2_arousal,r3_arousal\n"
                   "a,sad,sad,angry,1,1,4"}, {}),
        ({f"{n}.csv": f"file,emotion,arousal\na,{r}" for n, r in enumerate(["sad,1", "sad,1", "ang,4"])},
         {"rater": "sheet name"}),
    ],
)  # fmt: skip
def test_raters_in_rows_columns_or_sheets(read, sheets, fields):
    assert each(
        read(["a.wav"], sheets, fields=fields), "emotion", "votes", "ratings", "judgements"
    ) == [("sad", {"sad": 2, "angry": 1}, {"arousal": 2}, {"arousal": [1, 1, 4]})]


def test_vote_counts_give_the_majority(read):
    listing = read(ABC[:2], {"l.csv": "file,votes_angry,votes_sad\na,3,0\nb,1,2"})
    assert each(listing, "emotion", "votes", "ratings") == [
        ("angry", {"angry": 3}, {}),
        ("sad", {"angry": 1, "sad": 2}, {}),
    ]


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("angry,sad,frustrated,id", "frustrated"),
        ("n_angry,n_sad,n_smug,n_total", "smug"),
        ("angry,id,smug,sad", "smug"),
    ],
)
def test_votes_for_a_label_of_the_corpus_own_are_counted(read, header, label):
    listing = read(ABC[:2], {"l.csv": f"file,{header}\na,1,0,5,0\nb,4,0,0,1"})
    assert each(listing, "emotion", "ratings") == [(label, {}), ("angry", {})]


def test_a_pivot_tables_gaps_are_no_votes_and_scales_are_votes_only_if_chosen(read):
    assert each(read(ABC[:2], {"l.csv": "file,angry,sad\na,3,\nb,1,2"}), "emotion") == [
        "angry",
        "sad",
    ]
    sheets = {"l.csv": "file,angry,sad\na,3,1\nb,1,2"}
    assert each(read(ABC[:2], sheets), "emotion", "ratings")[0] == ("", {"angry": 3, "sad": 1})
    chosen = read(ABC[:2], sheets, fields={"emotion": "vote counts"})
    assert each(chosen, "emotion", "ratings") == [("angry", {}), ("sad", {})]


@pytest.mark.parametrize("slip", ["about 8", "#DIV/0!", '"1,000"'])
def test_a_slip_in_one_count_does_not_change_the_majority(read, slip):
    with pytest.raises(LabelError, match="line 2"):
        read(ABC[:2], {"l.csv": f"file,angry,happy,sad\na,{slip},1,0\nb,0,1,2"})


@pytest.mark.parametrize("text", ["", "file,emotion", "file,emotion\nother.wav,sad"])
def test_a_sheet_that_names_none_of_the_audio_is_the_cause(read, text):
    with pytest.raises(LabelError, match=r"No row of l\.csv names one of the audio files"):
        read(ABC, {"l.csv": text})


def test_a_full_stop_makes_no_second_speaker(read):
    listing = read(ABC[:2], {"l.csv": "file,emotion,speaker\na,sad,Anna\nb,sad,Anna."})
    assert each(listing, "speaker") == ["Anna", "Anna"]


@pytest.mark.parametrize("name", ["DK_001_{}_1.wav", "speaker1/{}.wav"])
def test_a_sheet_like_emotales(read, name):
    rows = "\n".join(f"{name.format(e)},4.0,1.5,{e},5.0,2.5,H,{e}" for e in "AHNS")
    sheets = {"annotations.csv": f"file,a1_A,a1_V,a1_cat,a2_A,a2_V,a2_cat,gt_emotion\n{rows}"}
    first = read([name.format(e) for e in "AHNS"], sheets).entries[0]
    assert (first.emotion, first.votes) == ("angry", {"angry": 1, "happy": 1})
    assert first.ratings == {"arousal": 4.5, "valence": 2}
    assert first.speaker in ("001", "speaker1")


def test_a_files_speaker_holds_for_all_its_stretches(read):
    sheets = {
        "who.csv": "file,speaker\na.wav,Anna",
        "what.csv": "file,start,end,emotion\na.wav,0,2,sad\na.wav,2,4,happy",
        "words.csv": "file,start,end,word\na.wav,0,0.3,well",
    }
    assert each(read(["a.wav"], sheets), "end", "speaker") == [(2, "Anna"), (4, "Anna")]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("中性", "gbk"), ("生氣", "cp950"), ("怒り", "cp932"), ("злость", "cp1251"),
     ("기쁨", "cp949"), ("złość", "cp1250"),
     ("hněv", "cp1250"), ("k\u0131zg\u0131n", "cp1254"), ("θυμός", "cp1253"),
     ("colère", "mac_roman"), ("Ärger", "cp1252")],
)  # fmt: skip
def test_other_encodings_are_asked_about_rather_than_garbled(read, tmp_path, label, encoding):
    (tmp_path / "l.csv").write_bytes(f"file,emotion\na.wav,{label}\n".encode(encoding))
    with pytest.raises(UnclearLayoutError, match=r"line 2 .* Save it as UTF-8") as asked:
        read(ABC[:2], {"unicode.csv": "file,emotion\nb.wav,émoi"})
    assert asked.value.reading.undecoded["l.csv"][encoding] == f"a.wav,{label}"
    assert each(read([], encodings={"l.csv": encoding}), "emotion") == [label, "émoi"]


@pytest.mark.parametrize(
    ("name", "encoding", "labels"),
    [
        ("utf-8", "", {"笺斑拜醋笺斑拜", "angry"}),
        ("gbk", "gbk", {"中性", "生气"}),
        ("windows-1251", "cp1251", {"нейтрально", "злость"}),
    ],
)
def test_sheets_that_excel_saved_abroad(name, encoding, labels):
    data = (needs.data("sheets") / f"{name}.csv").read_bytes()
    assert {cells[1] for _, cells in read_rows("l.csv", data, encoding)[1:]} == labels
    if encoding:
        with pytest.raises(SheetError, match="Save it as UTF-8"):
            read_rows("l.csv", data)


@given(st.text(st.characters(categories=["Lo", "Ll"], min_codepoint=0xC0), min_size=1))
def test_valid_utf_8_is_always_read_as_that(label):
    text = f"a.wav,{label}"
    assert read_rows("l.csv", text.encode()) == read_rows("l.csv", text.encode("utf-16"))


def by_definition(clips, distance):
    def pairs(values):
        return sum(distance(a, b) for a in values for b in values) / (len(values) - 1)

    rated = [values for values in clips if len(values) > 1]
    return 1 - sum(map(pairs, rated)) / pairs([value for values in rated for value in values])


@pytest.mark.parametrize("seed", range(3))
def test_agreement_follows_its_definition(seed):
    rng = np.random.default_rng(seed)
    clips = [
        (rng.integers(3) + rng.integers(3, size=rng.integers(1, 5))).tolist() for _ in range(30)
    ]
    votes = [{str(value): values.count(value) for value in values} for values in clips]
    assert rating_agreement(clips) == pytest.approx(by_definition(clips, lambda a, b: (a - b) ** 2))
    assert vote_agreement(votes) == pytest.approx(by_definition(clips, lambda a, b: a != b))


def test_agreement_is_one_when_perfect_and_unknown_for_lone_raters():
    assert rating_agreement([[1, 1], [3, 3, 3]]) == vote_agreement([{"a": 2}, {"b": 3}]) == 1
    assert rating_agreement([[1], [3]]) is vote_agreement([{"a": 1}, {"b": 1}]) is None
