from django import forms

from apps.reports.models import Report


class ReportForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Report
        fields = ("title", "notes")


class LinkForm(forms.Form):
    days = forms.IntegerField(min_value=1, max_value=3_650, required=False)
