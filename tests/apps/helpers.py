"""Doing what a browser and a worker would, within the test's own process."""

from asgiref.sync import async_to_sync

from apps.jobs.lease import Lease
from apps.jobs.models import Job
from worker.handlers import handle

JSON = {"HTTP_ACCEPT": "application/json"}


def finish(job=None, expect="done"):
    """Run a job, or else the newest one."""
    job = job or Job.objects.first()
    handle(job.pk, Lease.claim(job.pk).job.attempt)
    job.refresh_from_db()
    assert job.state == expect, job.error
    return job


def at(team, path=""):
    return f"/t/{team.pk}/{path}"


def upload(client, files):
    """Send files, given as bytes by path."""
    base = at(client.membership.team, "uploads/")
    made = client.post(base, {"size": sum(map(len, files.values())), "count": len(files)}).json()[
        "id"
    ]
    for path, data in files.items():
        assert (
            client.put(f"{base}{made}/", data, query_params={"path": path, "offset": 0}).status_code
            == 200
        )
    return made


def body(response):
    async def gather():
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(gather)() if response.streaming else response.content


def answer(client, address, **changes):
    """Send the preview of an import, or of a corpus's labels, as it stands but for the changes."""
    form = client.get(address).context["form"]
    shown = {field.name: field.value() for field in form if field.value() is not None}
    return client.post(address, shown | changes)


def import_files(client, files, expect="done", **values):
    """Upload a corpus by its page, and accept the preview."""
    values = {"upload": upload(client, files), "name": "new"} | values
    client.post(at(client.membership.team, "corpora/new/"), values)
    job = Job.objects.first()
    handle(job.pk, Lease.claim(job.pk).job.attempt)
    job.refresh_from_db()
    if job.state == "asking" and expect != "asking":
        assert not job.error
        answer(client, job.link)
        return finish(job, expect)
    assert job.state == expect, job.error
    return job


def routes(patterns, prefix=""):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.name
