"""A work folder, and a PostgreSQL server whose data stays in it from run to run."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from glob import glob
from pathlib import Path


@contextmanager
def running_postgresql(data):
    """Yields the server's URL. It has default settings, but for `fsync`, which is off."""
    search_path = os.pathsep.join([*os.get_exec_path(), *glob("/usr/lib/postgresql/*/bin")])
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    def run(program, *arguments):
        command = [shutil.which(program, path=search_path), "-D", data, *arguments]
        subprocess.run(command, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)

    # The socket has a folder of its own, because its path must be short.
    with tempfile.TemporaryDirectory() as sockets:
        data.mkdir(exist_ok=True)
        for folder in (data, sockets) if user else ():
            shutil.chown(folder, user)
        if not (data / "PG_VERSION").exists():
            run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run(
            "pg_ctl",
            "-w",
            "-l",
            data / "log",
            "-o",
            f"-k {sockets} -c listen_addresses= -c fsync=off",
            "start",
        )
        try:
            yield f"postgresql://postgres@/postgres?host={sockets}"
        finally:
            run("pg_ctl", "-m", "fast", "stop")


@contextmanager
def work_folder(kept=None):
    """The folder to keep, or a temporary one that a server running as another user can enter."""
    with tempfile.TemporaryDirectory() as temporary:
        os.chmod(temporary, 0o711)
        folder = Path(kept or temporary).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
