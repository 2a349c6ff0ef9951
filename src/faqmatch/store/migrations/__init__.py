"""Brings a database's schema up to date, with Alembic."""

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, inspect, text

from faqmatch.errors import InvalidInputError, UnavailableError
from faqmatch.store.tables import metadata

# 0.1.0 used Alembic's default table, which may also be another program's.
VERSION_TABLE = "faqmatch_version"
_FIRST_RELEASE_TABLES = {"kbs", "entry_versions", "alembic_version"}


def version_of(connection: Connection) -> str | None:
    """The version of the schema, or None if the database has no tables of ours."""
    present = set(inspect(connection).get_table_names())
    if VERSION_TABLE in present:
        return str(connection.scalar(text("SELECT version_num FROM faqmatch_version")))
    return "0001" if present >= _FIRST_RELEASE_TABLES else None


def upgrade(connection: Connection, version: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "faqmatch.store:migrations")
    present = set(inspect(connection).get_table_names())
    if VERSION_TABLE not in present:
        if present >= _FIRST_RELEASE_TABLES:
            command.stamp(config, "0001")
            # With this, 0.1.0 refuses to start on the upgraded database.
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0003'")
        elif taken := sorted(present & metadata.tables.keys()):
            raise InvalidInputError(
                f"The database has tables of another program under names that faqmatch needs: {', '.join(taken)}.",
                "Give faqmatch a database of its own.",
            )
    try:
        command.upgrade(config, version)
    except CommandError as error:
        raise UnavailableError(
            "The database was written by a later version of faqmatch.",
            "Upgrade faqmatch, or restore a backup made by this version.",
            code="database_too_new",
        ) from error
