"""Long lists, a page at a time."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest


def page_of(request: HttpRequest, items: Any, size: int = 50) -> Page:  # type: ignore[type-arg]
    return Paginator(items, size).get_page(request.GET.get("page"))
