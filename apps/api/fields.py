"""Refusing what a route does not take. Ninja would ignore it, and a misspelling would pass unseen."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from ninja.errors import ValidationError
from ninja.signature import ViewSignature


def refusing_unknown_fields(view: Callable[..., Any]) -> Callable[..., Any]:
    """In the query, the form and the files. A JSON body's own class refuses those in it."""
    taken: dict[str, list[str]] = {
        str(model.__ninja_param_source__): list(
            getattr(model, "__ninja_flatten_map__", model.model_fields)
        )
        for model in ViewSignature("", view).models
    }

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        # curl calls any body a form unless it is told otherwise, JSON and slices of files included.
        form = request.POST if "form" in taken or "file" in taken else ()
        problems = [
            {"type": "extra_forbidden", "loc": [place, name], "msg": _explain(name, taken)}
            for place, sent in {"query": request.GET, "form": form, "file": request.FILES}.items()
            for name in sent
            if name not in taken.get(place, ())
        ]
        if problems:
            raise ValidationError(problems)
        return view(request, **arguments)

    return checked


def _explain(name: str, taken: dict[str, list[str]]) -> str:
    elsewhere = [place for place, names in taken.items() if name in names]
    return f"Send this in the {elsewhere[0]}." if elsewhere else "This route has no such field."
