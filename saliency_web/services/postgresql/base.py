"""Django's PostgreSQL backend, with one writer at a time and sorting by code point.

Our code checks and then writes inside a transaction, which is safe because SQLite admits one writer
at a time. One advisory lock gives PostgreSQL the same rule, so it has no races or deadlocks of its
own, and ids follow the order in which rows were stored. Readers never wait.
"""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.backends.postgresql import base, schema

WRITE_LOCK = 0x5A11_0001
WRITES = ("INSERT", "UPDATE", "DELETE")
# A host that vanishes or freezes while it holds the lock must lose it.
LIMITS = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "25s",
    "idle_in_transaction_session_timeout": "5min",
    "lock_timeout": "2min",
    # A transaction must see what the writer before it stored while it waited.
    "default_transaction_isolation": "read committed",
}
# Splits and resampling follow the order of scenes' names, which must not vary with the locale.
BY_CODE_POINT = 'COLLATE "C"'
TEXT_FIELDS = ("CharField", "SlugField", "TextField")


class SchemaEditor(schema.DatabaseSchemaEditor):
    """Keeps the "C" collation when a migration changes a text column."""

    def _alter_column_type_sql(self, model: Any, old: Any, new: Any, *details: Any) -> Any:
        new_type, old_collation, new_collation = details
        if new.get_internal_type() in TEXT_FIELDS:
            new_collation = "C"
        alter = super()._alter_column_type_sql  # type: ignore[misc]
        return alter(model, old, new, new_type, old_collation, new_collation)


class DatabaseWrapper(base.DatabaseWrapper):
    """Takes the write lock at the start of every transaction, and for every lone write."""

    SchemaEditorClass = SchemaEditor
    data_types_suffix = {
        **base.DatabaseWrapper.data_types_suffix,
        **dict.fromkeys(TEXT_FIELDS, BY_CODE_POINT),
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._write_in_transaction)

    def init_connection_state(self) -> None:
        super().init_connection_state()
        with self.wrap_database_errors:
            self.connection.execute(";".join(f"SET {k} = '{v}'" for k, v in LIMITS.items()))

    def set_autocommit(self, autocommit: bool, *args: Any, **kwargs: Any) -> None:
        """Takes the write lock when autocommit goes off, as it does when a transaction begins."""
        super().set_autocommit(autocommit, *args, **kwargs)
        if autocommit:
            return
        try:
            with self.wrap_database_errors:
                self.connection.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        except BaseException:
            self.close()  # no block was entered, so none would end the transaction
            raise

    def _write_in_transaction(self, execute: Callable[..., Any], sql: Any, *rest: Any) -> Any:
        if not (self.autocommit and str(sql).startswith(WRITES)):
            return execute(sql, *rest)
        with transaction.atomic(using=self.alias):
            return execute(sql, *rest)
