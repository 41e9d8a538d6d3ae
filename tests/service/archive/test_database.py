import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import fogline.archive.archive  # noqa: F401 - It brings in every table.
from fogline.archive.database import SQLITE_FILE, Database, metadata, revision_of
from fogline.runtime.errors import ArchiveError, SettingsError
from tests.support.servers import free_port


def test_apis_that_start_together_migrate_once_to_the_tables_that_the_code_expects(database_url, tmp_path):
    def start(_):
        database = Database(database_url or tmp_path / SQLITE_FILE)
        with closing(database), database.reading() as connection:
            return revision_of(connection), compare_metadata(MigrationContext.configure(connection), metadata)

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(start, range(3))
    assert first[0]
    assert [first, *others] == [(first[0], [])] * 3


def test_an_archive_from_a_newer_release_is_left_alone(tmp_path):
    with closing(Database(tmp_path / SQLITE_FILE)) as database, database.writing() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9000'"))
    with closing(Database(tmp_path / SQLITE_FILE)) as database, pytest.raises(ArchiveError, match="newer"):
        database.migrate()


def test_errors_name_the_cause_and_not_the_login(postgres):
    wrong = postgres.create_database().replace("fog:", "fog:hunter")
    away = f"postgresql://fog:hunter@127.0.0.1:{free_port()}/fog"
    for url, cause in [(wrong, "it refuses the user name or the password"), (away, "connection refused")]:
        with closing(Database(url)) as database, pytest.raises(ArchiveError) as raised:
            database.migrate()
        assert str(raised.value) == f"the archive is unavailable: {cause}"
    with pytest.raises(SettingsError, match=r"^database_url is not a postgresql://USER"):
        Database("mysql://fog:hunter@127.0.0.1/fog")


def test_only_one_caller_waits_for_a_database_that_has_gone_silent():
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        silent.settimeout(60)
        database = Database(f"postgresql://fog@127.0.0.1:{silent.getsockname()[1]}/fog?connect_timeout=2")
        with pytest.raises(ArchiveError, match="in time"):
            database.migrate()
        silent.accept()[0].close()
        probe = pool.submit(database.migrate)
        with silent.accept()[0], pytest.raises(ArchiveError, match="in time") as raised:
            database.migrate()
        assert raised.value.__cause__ is None  # It did not try to connect.
        assert isinstance(probe.exception(), ArchiveError)
