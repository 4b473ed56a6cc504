"""What the headers of label sheets mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from webser.engine.emotions import EMOTIONS, emotion_name, spelt_out
from webser.engine.sheets import SPEAKER_HEADERS, header_role
from webser.engine.text import words

_RATERS = ("rater", "annotator", "listener", "judge", "labeler", "labeller", "evaluator", "coder",
           "worker")  # fmt: skip
EMOTION_HEADERS = ("emotion", "emotionlabel", "emotions")
HEADERS = {
    "file": ("file", "filename", "filepath", "path", "audio", "audiofile", "audiopath", "wav",
             "wavfile", "wavpath", "files", "clip", "recording"),
    "emotion": (*EMOTION_HEADERS, "label", "class", "classlabel", "category"),
    "speaker": SPEAKER_HEADERS,
    "sex": ("sex", "gender"),
    "split": ("split", "splitset", "partition", "subset", "set"),
    "rater": tuple(name + ending for ending in ("", "id", "name", "no") for name in _RATERS),
    "start": ("start", "starttime", "starts", "startsec", "startseconds", "begin", "onset"),
    "end": ("end", "endtime", "ends", "endsec", "endseconds", "stop"),
}  # fmt: skip

_DIMENSIONS = {
    "arousal": ("arousal", "activation", "act", "aro"),
    "valence": ("valence", "val", "pleasure"),
    "dominance": ("dominance", "dom"),
}
_DIMENSION = {word: name for name, spellings in _DIMENSIONS.items() for word in spellings}
_INITIAL = {name[0]: name for name in _DIMENSIONS}
_FILLERS = {"emo", "mean", "avg", "average", "rating", "score", "gold"}
_COUNTS = {"n", "num", "vote", "votes", "count", "counts"}
_OTHER_VOTES = frozenset(
    "frustrated frustration excited excitement contempt amused amusement anxious anxiety annoyed "
    "confused confusion disappointed disappointment tired sleepy other others unknown unsure none".split()
)
_BOOKKEEPING = frozenset(
    "id idx index no nr num number unnamed column row take trial session sentence statement "
    "repetition utterance segment fold age year date time duration length seconds ms frames samples "
    "samplerate sampling sr channel channels size bytes count votes total confidence agreement std "
    "sd var variance start end offset speaker actor sex gender".split()
)
_RATER_MARK = re.compile(
    rf"(?<![a-z])(?P<who>{'|'.join(_RATERS)}|ann|[ar])[ _.-]?(?P<n>\d+)|(?P<last>\d+)$", re.I
)


def is_bookkeeping(header: str) -> bool:
    """Whether a column of numbers is, by its name, no rating."""
    return not _BOOKKEEPING.isdisjoint(words(header))


def rater_groups(headers: Iterable[str]) -> dict[str, list[str]]:
    """Columns that differ only in a rater's number: `a*_valence` is `a1_valence`, `a2_valence`…"""
    groups = defaultdict(list)
    for header in headers:
        if mark := _RATER_MARK.search(header):
            start, end = mark.span("n" if mark["who"] else "last")
            name = f"{header[:start]}*{header[end:]}"
            # A bare number counts other things too, as in mfcc_1.
            if mark["who"] or {*words(name)} & {*_DIMENSION, "emotion", "label", "rating", "vote"}:
                groups[name].append(header)
    return {name: members for name, members in groups.items() if len(members) > 1}


def voted_emotions(headers: Iterable[str]) -> dict[str, str]:
    """The columns that are named after emotions, such as `votes_angry` or `A`, with those.

    A majority is wrong if a class is missed, so labels that webser has no name for count too, where
    they stand among the others or are marked as counts like them.
    """
    named = {h: emotion_name(" ".join(w for w in words(h) if w not in _COUNTS)) for h in headers}
    usual = [at for at, name in enumerate(named.values()) if name in EMOTIONS]
    if len(usual) < 2:
        return spelt_out(header for header in named if len(header) == 1)
    marks = {frozenset(_COUNTS.intersection(words(h))) for h, n in named.items() if n in EMOTIONS}
    return {
        header: name
        for at, (header, name) in enumerate(named.items())
        if name in (*EMOTIONS, *_OTHER_VOTES)
        or (
            (usual[0] < at < usual[-1] or any(mark and mark <= {*words(header)} for mark in marks))
            and name
            and not (is_bookkeeping(name) or header_role(name, HEADERS) or name in _DIMENSION)
        )
    }


def rating_names(fields: Sequence[str]) -> dict[str, str]:
    """The name of each field's rating: the usual one for a dimension, or else its own."""
    own = {field: _without_rater(field) for field in fields}
    bare = {
        field: " ".join(word for word in words(name.partition("(")[0]) if word not in _FILLERS)
        for field, name in own.items()
    }
    usual = _DIMENSION | (_INITIAL if {"a", "v"} <= set(bare.values()) else {})
    names = {field: usual.get(bare[field], own[field].casefold()) for field in fields}
    taken = Counter(names.values())
    return {f: name if taken[name] == 1 else f.casefold() for f, name in names.items()}


def dimensions(fields: Sequence[str]) -> list[str]:
    """Those that hold arousal, valence or dominance."""
    return [field for field, name in rating_names(fields).items() if name in _DIMENSIONS]


def _without_rater(field: str) -> str:
    if "*" not in field:
        return field
    return _RATER_MARK.sub("", field.replace("*", "1"), count=1).strip(" _.-") or "rating"
