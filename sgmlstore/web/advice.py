"""What to tell a user whose store is empty or missing."""

import shlex

from sgmlstore.storage.database import Database


def load_command(database: Database) -> str:
    """The command that fills this very store, from any folder. It holds no password."""
    target = database.name
    if database.backend != "sqlite":
        url = database.connections.url.difference_update_query(["password", "sslpassword"])
        target = url.set(drivername="postgresql").render_as_string(hide_password=True)
    schema = ["--schema", database.schema] if database.schema else []
    return shlex.join(["sgmlstore", "load", "--db", target, *schema, "PATH"])


def missing_store_message(database: Database) -> str:
    return f"there is no store in {database.name}; this command creates one:\n  {load_command(database)}"
