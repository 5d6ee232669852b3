"""A host project, made by `alembic init`, with a store in its database."""

from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import inspect

from sgmlstore import Store

MODELS = """
import sqlalchemy as sa
from sgmlstore.integration.alembic import include_name
target_metadata = sa.MetaData()
sa.Table("reader", target_metadata, sa.Column("id", sa.Integer, primary_key=True))
"""


@pytest.fixture
def project(tmp_path, db_url):
    """Gives the project's configuration, with these further arguments to `context.configure`."""

    def configured(arguments):
        config = Config(tmp_path / "alembic.ini")
        command.init(config, str(tmp_path / "migrations"))
        env = tmp_path / "migrations" / "env.py"
        script = env.read_text().replace("target_metadata = None", MODELS)
        script = script.replace(
            "target_metadata=target_metadata", f"target_metadata=target_metadata{arguments}"
        )
        # It would switch off the loggers of other tests.
        env.write_text(script.replace("fileConfig(config.config_file_name)", "pass"))
        config = Config(tmp_path / "alembic.ini")
        config.set_main_option("sqlalchemy.url", db_url.replace("%", "%%"))
        return config

    return configured


@pytest.fixture
def store(host):
    with Store(host) as store:
        store.load(b"<a>kept</a>", name="a.xml")
        yield store


def test_autogenerate_sees_only_the_applications_tables(project, host, store):
    with host.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE obsolete (id INTEGER)")
    config = project(", include_name=include_name, include_schemas=True")
    assert "sgmlstore" not in Path(command.revision(config, autogenerate=True).path).read_text()
    command.upgrade(config, "head")
    command.check(config)
    own = [name for name in inspect(host).get_table_names() if not name.startswith("sgmlstore_")]
    assert sorted(own) == ["alembic_version", "reader"]
    assert store.export("a.xml").strip() == "<a>kept</a>"


def test_without_the_filter_it_would_drop_the_store(project, store):
    revision = command.revision(project(""), autogenerate=True)
    assert "drop_table('sgmlstore_tag')" in Path(revision.path).read_text()
