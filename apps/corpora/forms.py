"""Forms for importing a corpus and describing it."""

from typing import Any

from django import forms

from apps.corpora import services
from apps.corpora.models import Corpus
from apps.ui.forms import refusal_as_invalid
from apps.uploads.forms import UploadedForm
from webser.engine.corpora.fields import EACH_ROW, PLAIN, SHEET, VOTE_COUNTS
from webser.engine.corpora.headers import rating_names
from webser.engine.corpora.records import ROLES, Choices
from webser.engine.emotions import emotion_name
from webser.engine.sheets import ENCODINGS

_UNCHANGED = "as it is"
_HELP = {
    "speaker": "Without speakers, no score can be called one on unseen speakers.",
    "split": "The corpus's own train, dev and test parts.",
    "votes": "The emotions that several listeners heard.",
    "rater": "Where a sheet has a row for each rater of a clip.",
}
_MAIN_ROLES, _CUTTING_ROLES = ROLES[:3], ("file", "start", "end")
_SHEET_ROLES = ("votes", "rater", *_CUTTING_ROLES)
_ONLY_FOR = {
    PLAIN: ("emotion",),
    VOTE_COUNTS: ("emotion", "votes"),
    EACH_ROW: ("rater",),
}


class ImportForm(UploadedForm):
    name = forms.CharField(max_length=100)
    add = forms.BooleanField(required=False, widget=forms.HiddenInput)
    plain = forms.BooleanField(required=False)


class DetailsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Corpus
        fields = ("name", "licence", "language", "source")

    def clean_name(self) -> str:
        with refusal_as_invalid():
            return services.free_name(self.instance.team, self.cleaned_data["name"], self.instance)


class LayoutForm(forms.Form):
    """Asks which field plays which role, among those of a preview.

    `imported` says that the clips are cut already, and have labels that may be left as they are.
    """

    def __init__(self, data: Any, preview: dict[str, Any], *, imported: bool = False) -> None:
        self.values, self._labels = dict(preview["values"]), preview.get("labels", {})
        unknown = dict.fromkeys(ROLES, _UNCHANGED) if imported else {}
        initial = unknown | preview["guess"] | {"ratings": preview.get("ratings", [])}
        super().__init__(data, initial=initial)
        self._plain = preview.get("plain", False)
        self._sheets = {} if imported else self._ask_encodings(preview)
        for role in ROLES if self.values else ():
            if (role in _SHEET_ROLES and SHEET not in self.values) or (
                role in _CUTTING_ROLES and imported
            ):
                continue
            kept = [(_UNCHANGED, "As it is now")] if initial.get(role) == _UNCHANGED else []
            offered = [name for name in self.values if role in _ONLY_FOR.get(name, ROLES)]
            self.fields[role] = forms.ChoiceField(
                choices=[*kept, ("", "Not given"), *((n, self._shown(n)) for n in offered)],
                required=False,
                help_text=_HELP.get(role, ""),
            )
        if numeric := preview.get("numeric"):
            names = rating_names(numeric)
            self.fields["ratings"] = forms.MultipleChoiceField(
                choices=[(n, self._shown(n, names[n])) for n in numeric],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def _ask_encodings(self, preview: dict[str, Any]) -> dict[str, str]:
        """Add a field for each sheet that is not Unicode, and give the sheets by those fields."""
        chosen, undecoded = preview.get("encodings", {}), preview.get("undecoded", {})
        sheets = {f"encoding_{n}": sheet for n, sheet in enumerate(sorted(chosen | undecoded))}
        for name, sheet in sheets.items():
            samples = undecoded.get(sheet, dict.fromkeys(ENCODINGS, ""))
            offered = [
                (key, f"{samples[key]} ({title})" if samples[key] else title)
                for key, title in ENCODINGS.items()
                if key in samples
            ]
            self.fields[name] = forms.ChoiceField(
                label=f"Encoding of {sheet}",
                choices=[("", "Choose…"), *offered],
                initial=chosen.get(sheet),
                help_text="Choose the one that reads right.",
            )
        return sheets

    def _shown(self, field: str, meaning: str = "") -> str:
        name = f"{field}, as {meaning}" if meaning not in ("", field.casefold()) else field
        return f"{name}: {', '.join(value[:24] for value in self.values[field][:3])}"

    def main_fields(self) -> list[forms.BoundField]:
        """Those that most corpora have, and any other that this one uses."""
        return [field for field in self if self._is_main(field.name)]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not self._is_main(field.name)]

    def _is_main(self, name: str) -> bool:
        is_used = self.initial.get(name) not in (None, "", _UNCHANGED)
        return name in (*_MAIN_ROLES, "ratings", *self._sheets) or (is_used and name != "file")

    def meanings(self) -> list[tuple[str, list[tuple[str, str]]]]:
        """For each field, its values and the emotion that each would mean."""
        labels = self._typed_labels() if self.is_bound else self._labels
        renamed = {emotion_name(old).casefold(): new for old, new in labels.items()}
        return [
            (name, [(v, renamed.get(emotion_name(v).casefold(), emotion_name(v))) for v in values])
            for name, values in self.values.items()
        ]

    def _typed_labels(self) -> dict[str, str]:
        data: Any = self.data
        typed = zip(data.getlist("label"), data.getlist("means"), strict=False)
        return dict(self._labels) | {
            label: means[:100]
            for label, means in typed
            if (label in self._labels or means != emotion_name(label)) and "\0" not in label + means
        }

    def choices(self) -> Choices:
        values = dict(self.cleaned_data)
        encodings = {sheet: values.pop(name) for name, sheet in self._sheets.items()}
        if not self.values:
            return Choices(plain=self._plain, encodings=encodings)
        ratings = values.pop("ratings", [])
        fields = {role: name for role, name in values.items() if name != _UNCHANGED}
        return Choices(fields, self._typed_labels(), ratings=ratings, encodings=encodings)
