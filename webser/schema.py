"""Moving the database between versions of its schema. Upgrades and restores both go through here."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from webser.ids import last_ids, reserve_ids
from webser.wal import drop_free_pages

Version = dict[str, str]
"""The last migration of each of webser's own apps. An app that did not exist yet is absent."""


def _own_apps() -> list[str]:
    return [app.label for app in apps.get_app_configs() if app.name.startswith("apps.")]


def newest_version() -> Version:
    leaves = dict(MigrationLoader(None).graph.leaf_nodes())
    return {app: leaves[app] for app in _own_apps() if app in leaves}


def is_known(version: Version) -> bool:
    return set(version.items()) <= set(MigrationLoader(None).graph.nodes)


def _lock() -> FileLock:
    return FileLock(settings.HOME / "migrate.lock", is_singleton=True)


def upgrade() -> None:
    """Bring the database up to date. Of several processes that start at once, one does it."""
    with _lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            # SQLite alters a table by copying it, which sets its counter back to its highest row.
            used = last_ids()
            call_command("migrate", verbosity=0, skip_checks=True)
            reserve_ids(used)
            if used:
                drop_free_pages()


@contextmanager
def rewound(version: Version) -> Iterator[Apps]:
    """Take an empty database back to a version, yield the models of that time, then upgrade it."""
    with _lock():
        try:
            targets = [(app, version.get(app)) for app in newest_version()]
            MigrationExecutor(connection).migrate(targets)
            # The state that `migrate` returns after going backwards still has some of what it undid.
            loader = MigrationLoader(connection)
            models = loader.project_state(list(loader.applied_migrations)).apps
            # This makes the permissions that existed then, to which users' rows may refer.
            emit_post_migrate_signal(0, False, connection.alias, apps=models)
            yield models
        finally:
            upgrade()
