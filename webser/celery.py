"""The Celery app. A message is only a wake-up that carries a job's id; the row is the truth."""

import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from django.conf import settings
from filelock import FileLock

RUN_JOB = "webser.run_job"
_EMBEDDED = settings.HOME / "broker.sqlite3"
_EMBEDDED_TIMEOUTS = {"connect_args": {"timeout": 60}}
_REDIS_TIMEOUTS = {"socket_timeout": 10, "socket_connect_timeout": 10}


def _with_checks(url: str) -> str:
    """Unless its address says otherwise, kombu accepts any certificate from a `rediss://` server."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
    return parts._replace(query=urlencode(options)).geturl()


app = Celery("webser", fixups=[])
app.conf.update(
    broker_url=_with_checks(settings.REDIS_URL) or f"sqla+sqlite:///{_EMBEDDED}",
    broker_transport_options=_REDIS_TIMEOUTS if settings.REDIS_URL else _EMBEDDED_TIMEOUTS,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    # With early acknowledgement, a busy worker would hold the next job back from an idle one.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)


def open_broker() -> None:
    """Make the embedded broker's tables and queues, on which two first users would race."""
    if settings.REDIS_URL:
        return
    with FileLock(_EMBEDDED.with_suffix(".lock")), app.connection_for_write() as connection:
        # The transport has no working option for this, and its default delays every job by 1 s.
        type(connection.transport).polling_interval = 0.2
        for queue in settings.QUEUES:
            connection.default_channel.queue_declare(queue)


def purge_delivered() -> None:
    """The embedded broker only hides the messages that it has delivered."""
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(_EMBEDDED, timeout=60)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
