"""A database's rows as JSON lines, in the form of Django's `dumpdata`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from django.apps.registry import Apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.core.serializers.base import DeserializedObject
from django.db import connection, transaction

from webser.ids import LastIds, last_ids, reserve_ids
from webser.schema import newest_version

# Rows name these by their natural keys, which a migration's models have no methods to look up.
_NATURAL_KEYS = {
    "teams.user": ("username",),
    "auth.permission": ("codename", "content_type__app_label", "content_type__model"),
}
_FLEETING = ["analysis.seat", "teams.signinattempt", "teams.submission"]
# A backup without counters does not say which ids were used and deleted, so these many are skipped.
_UNCOUNTED_IDS = 1_000_000


def dump_rows(app_labels: Iterable[str], file: IO[str]) -> None:
    """All rows as of one moment, without holding up a running server."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        options = {"format": "jsonl", "natural_foreign": True, "exclude": _FLEETING}
        call_command("dumpdata", *app_labels, stdout=file, **options)


def load_rows(models: Apps, path: Path, ids: LastIds | None) -> None:
    """Like `loaddata`, which can only use today's models. Call it within a transaction."""
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            _deserialise(models, json.loads(line)).save()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.get_models())):
            cursor.execute(statement)
    if ids is None:
        counters, own = last_ids(), newest_version()
        tables = [m._meta.db_table for m in models.get_models() if m._meta.app_label in own]
        ids = {table: counters[table] + _UNCOUNTED_IDS for table in tables}
    reserve_ids(ids)


def _deserialise(models: Apps, row: dict[str, Any]) -> DeserializedObject:
    model = models.get_model(row["model"])
    values: dict[str, Any] = {}
    links: dict[str, Sequence[Any]] = {}
    for name, value in row["fields"].items():
        field = model._meta.get_field(name)
        if field.many_to_many:
            links[name] = [_primary_key(field.related_model, key) for key in value]
        elif field.is_relation:
            values[field.attname] = _primary_key(field.related_model, value)
        else:
            values[name] = field.to_python(value)
    return DeserializedObject(model(pk=row["pk"], **values), links)


def _primary_key(model: Any, key: Any) -> Any:
    if not isinstance(key, list):
        return key
    lookup = dict(zip(_NATURAL_KEYS[model._meta.label_lower], key, strict=True))
    return model._default_manager.get(**lookup).pk
