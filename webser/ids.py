"""The database's id counters. Jobs, folders and links name rows by id, so none may come round again."""

from django.db import connection

LastIds = dict[str, int]
"""The highest id that each table has ever given out."""


def last_ids() -> LastIds:
    query = (
        "SELECT name, seq FROM sqlite_sequence"
        if connection.vendor == "sqlite"
        else "SELECT table_name, pg_sequence_last_value("
        "pg_get_serial_sequence(quote_ident(table_name), 'id')::regclass) "
        "FROM information_schema.columns WHERE table_schema = current_schema() "
        "AND column_name = 'id' AND is_identity = 'YES'"
    )
    # SQLite has no table of counters until it has a table.
    if not (tables := connection.introspection.table_names()):
        return {}
    with connection.cursor() as cursor:
        cursor.execute(query)
        counted = dict(cursor.fetchall())
    return {table: counted.get(table) or 0 for table in tables}


def reserve_ids(used: LastIds) -> None:
    """Move each table's counter on to the given id, unless it is past that already."""
    with connection.cursor() as cursor:
        for table, last in last_ids().items():
            if (wanted := used.get(table, 0)) <= last:
                continue
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, wanted])
            else:
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, wanted]
                )
