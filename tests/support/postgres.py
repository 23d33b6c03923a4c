"""A throwaway PostgreSQL server, and an empty database on it for each test that asks."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import pytest

PASSWORD = "hush-hush-word"
# Never the database of whoever runs the tests.
os.environ.pop("TINYSPOT_DATABASE_URL", None)


def _programs():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")][0]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    return Path(found).parent


@pytest.fixture(scope="session")
def postgres_server():
    """A superuser's connection. The server sorts text as English does, unlike SQLite."""
    programs = _programs()
    # PostgreSQL refuses to run as root, and nobody else may enter pytest's own folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tinyspot-postgres-") as folder, socket.socket() as free:
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, f"{folder}/password"):
            shutil.chown(path, user or getpass.getuser())
        as_user = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        options = "-D data -U admin -A scram-sha-256 --pwfile password -E UTF8"
        options += " --locale C --locale-provider icu --icu-locale en"
        subprocess.run([programs / "initdb", "--no-sync", *options.split()], check=True, **as_user)
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        options = f"-D data -F -h 127.0.0.1 -p {port} -k . -c log_min_messages=panic -c autovacuum=off"
        with subprocess.Popen([programs / "postgres", *options.split()], **as_user) as server:
            try:
                while subprocess.run([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode:
                    assert server.poll() is None, "PostgreSQL did not start"
                    time.sleep(0.05)
                with psycopg.connect(f"postgresql://admin:{PASSWORD}@127.0.0.1:{port}/postgres", autocommit=True) as db:
                    db.execute(f"CREATE USER tinyspot PASSWORD '{PASSWORD}'")
                    yield db
            finally:
                server.send_signal(signal.SIGQUIT)


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """The URL of an empty database of an ordinary user, which is TINYSPOT_DATABASE_URL during the test."""
    name = f"test_{uuid.uuid4().hex}"
    url = f"postgresql://tinyspot:{PASSWORD}@127.0.0.1:{postgres_server.info.port}/{name}"
    postgres_server.execute(f"CREATE DATABASE {name} OWNER tinyspot")
    monkeypatch.setenv("TINYSPOT_DATABASE_URL", url)
    yield url
    postgres_server.execute(f"DROP DATABASE {name} WITH (FORCE)")
