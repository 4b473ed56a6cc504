"""Doing once what a double click, a reload or a program's retry sends twice.

A request is a repeat if it has the same user, address and content as one that succeeded or is under
way. It then gets that one's answer. A form's content includes its CSRF token, which Django masks anew
for every page, so the same values typed into a fresh page are no repeat.
"""

import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta

from django.db.models.functions import Now
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    JsonResponse,
)
from django.utils.crypto import salted_hmac

from apps.teams.models import Submission, hashed

KEY_HEADER = "Idempotency-Key"
KEYED, FORM, CALL = timedelta(days=1), timedelta(minutes=10), timedelta(seconds=10)
"""How long an answer is kept: to a call with a key, to a form, and to any other call."""

# After this, a request that is still under way is taken to have died with its server.
_LONGEST = timedelta(minutes=2)
_POLL_SECONDS = 0.05
_JSON = "application/json"


def once(
    request: HttpRequest, user_id: int, answer: Callable[[], HttpResponseBase], kept: timedelta
) -> HttpResponseBase:
    """Call `answer`, unless the request is a repeat. Only redirects and JSON count as success."""
    content, key = _content(request), request.headers.get(KEY_HEADER)
    mine = Submission.objects.filter(user=user_id)
    identity = hashed(f"{_sender(request)} {key}") if key else content
    while True:
        Submission.objects.filter(expires__lt=Now()).delete()
        fresh = {"content": content, "has_key": bool(key), "expires": Now() + _LONGEST}
        first, is_new = Submission.objects.get_or_create(fresh, user_id=user_id, identity=identity)
        if is_new:
            break
        if first.content != content:
            return JsonResponse(
                {"detail": f"That {KEY_HEADER} was sent with another request. Use a new one."},
                status=422,
            )
        if first.status:
            return _replay(first)
        time.sleep(_POLL_SECONDS)
    this = mine.filter(pk=first.pk)
    try:
        response = answer()
        if isinstance(response, HttpResponse) and _succeeded(response):
            # The repeat's browser follows the redirect at once, and must find what was left for it.
            if request.session.modified:
                request.session.save()
            # Whoever does something else in between, such as undoing it, means to do it again.
            mine.filter(has_key=False, status__gt=0).delete()
            headers = {n: response[n] for n in ("Location", "Content-Type") if n in response}
            this.update(
                status=response.status_code,
                headers=headers,
                body=response.text,
                expires=Now() + (KEYED if key else kept),
            )
        return response
    finally:
        this.filter(status=0).delete()


def once_per_form(
    request: HttpRequest, user_id: int, answer: Callable[[], HttpResponseBase]
) -> HttpResponseBase:
    """Scripts that post without a form, as uploads do, keep their own count."""
    is_form = request.method == "POST" and "csrfmiddlewaretoken" in request.POST
    return once(request, user_id, answer, FORM) if is_form else answer()


def _replay(first: Submission) -> HttpResponse:
    if "Location" in first.headers:
        return HttpResponseRedirect(first.headers["Location"], status=first.status)
    return HttpResponse(first.body, status=first.status, headers=first.headers)


def _succeeded(response: HttpResponse) -> bool:
    is_json = response.get("Content-Type", "").startswith(_JSON)
    return "Location" in response or (is_json and response.status_code < 300)


def _sender(request: HttpRequest) -> str:
    return request.headers.get("Authorization", "")


def _content(request: HttpRequest) -> str:
    """Of the fields and not the bytes, as a browser parts a form's fields anew each time."""
    is_multipart = request.content_type == "multipart/form-data"
    digest = hashlib.sha256(b"" if is_multipart else request.body)
    for _, files in request.FILES.lists():
        for file in files:
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    parts = [_sender(request), request.get_full_path(), [*request.POST.lists()], digest.hexdigest()]
    return salted_hmac("submission", json.dumps(parts), algorithm="sha256").hexdigest()
