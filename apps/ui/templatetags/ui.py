"""Tags and filters that every template may use."""

import re
from functools import cache
from typing import Any

from django import template
from django.core.paginator import Page
from django.urls import reverse
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString, mark_safe
from lucide.templatetags.lucide import lucide

from apps.ui.palette import colour
from webser.engine.progress import rough_duration

register = template.Library()
register.filter(colour)
register.filter("duration", rough_duration)


@cache
def _icon(name: str) -> SafeString:
    return mark_safe(lucide(name, size=16, **{"class": "icon", "aria-hidden": "true"}))


@register.simple_tag
def icon(name: str) -> SafeString:
    return _icon(name)


@register.simple_tag(takes_context=True)
def team_url(context: template.Context, name: str, *args: Any) -> str:
    """An address within the team whose page this is."""
    return reverse(name, args=[context["request"].membership.team_id, *args])


@register.simple_tag(takes_context=True)
def start_url(context: template.Context) -> str:
    """The home of the team in the address, if the user is in that. Some error pages have no request."""
    user, request = context.get("user"), context.get("request")
    found = request and re.match(r"/t/([0-9]{1,17})/", request.path)
    if found and user and user.is_authenticated and user.membership_set.filter(team=found[1]):
        return reverse("home", args=[int(found[1])])
    return reverse("start")


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.Context, name: str, icon_name: str, title: str, also: str = ""
) -> SafeString:
    """A section's link, marked when the page lies in that section or in the one named by `also`."""
    address, section = team_url(context, name), context["request"].path.split("/")[3]
    current = "page" if section in (address.split("/")[3], also or None) else "false"
    return format_html(
        '<a href="{}" aria-current="{}">{}{}</a>', address, current, _icon(icon_name), title
    )


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """`.items` would find a user's label named “items” instead."""
    return list(mapping.items())


@register.filter
def signed(fraction: float) -> str:
    return f"{100 * fraction:+.1f}"


@register.filter
def emotion(label: str) -> SafeString:
    """An emotion's name, with its colour beside it."""
    return format_html('<span class="emotion" style="--colour:{}">{}</span>', colour(label), label)


@register.filter
def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


@register.filter
def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


@register.simple_tag
def chart(kind: str, data: Any, label: str) -> SafeString:
    """A place for charts.js to draw in. Plotly loads only on pages that have one."""
    return format_html(
        '<figure class="chart {0}" data-chart="{0}" role="group" aria-label="{1}">{2}</figure>',
        kind,
        label,
        json_script(data),
    )


@register.inclusion_tag("ui/pager.html", takes_context=True)
def pager(context: template.Context, page: Page) -> dict[str, Any]:  # type: ignore[type-arg]
    return {"page": page, "query": context["request"].GET}
