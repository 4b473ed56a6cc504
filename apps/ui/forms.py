"""How forms look, and how a service's refusal gets back to the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict

from webser.engine.errors import WebserError
from webser.engine.text import tidy

MAX_NAME_LENGTH = 100


class Renderer(TemplatesSetting):
    form_template_name = "ui/form.html"
    field_template_name = "ui/field.html"


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to, if any was sent."""
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal above the form, which keeps all that the user typed."""
    try:
        yield
    except WebserError as error:
        form.add_error(None, str(error))


@contextmanager
def refusal_as_invalid() -> Iterator[None]:
    """For a field's `clean_` method, so that a refusal shows beside that field."""
    try:
        yield
    except WebserError as error:
        raise forms.ValidationError(str(error)) from error


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The values of a small form that has no page of its own to show errors on."""
    if not form.is_valid():
        name, problems = next(iter(form.errors.items()))
        label = f"{form[name].label}: " if name in form.fields else ""
        raise WebserError(f"{label}{problems[0]}")
    return form.cleaned_data


def clean_name(text: str, what: str) -> str:
    """A name as users give it to corpora, models and teams."""
    name = tidy(text)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise WebserError(f"Give the {what} a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


def numbers(values: list[str]) -> list[int]:
    """The ids among some submitted values."""
    return [
        int(value) for value in values if value.isascii() and value.isdigit() and len(value) < 18
    ]
