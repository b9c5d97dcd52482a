"""The embedded Postgres."""

import os
import secrets
import shutil
import signal
import tempfile
from pathlib import Path

from ...domain.errors import SettingsError
from .ports import LOOPBACK
from .process import Launch, SystemUser
from .record import ServerRecord
from .server import Server

PACKAGE = "postgresql==18.6"

SETTINGS = {
    "listen_addresses": LOOPBACK,
    # A socket's path is limited to about 100 bytes, which a home can exceed.
    "unix_socket_directories": "",
    "max_connections": "200",
    "fsync": "on",
}


def database_url(record: ServerRecord) -> str:
    return f"postgresql://perdure:{record.password}@{LOOPBACK}:{record.ports['sql']}/perdure?sslmode=disable"


class Postgres(Server):
    name = "Postgres"
    port_names = ("sql",)
    # Its fast shutdown, then its immediate one. SIGTERM would wait for every client to leave.
    stop_signals = (signal.SIGINT, getattr(signal, "SIGQUIT", signal.SIGTERM))

    def new_record(self) -> ServerRecord:
        return ServerRecord(package=PACKAGE, password=secrets.token_hex(24))

    async def prepare(self, programs: Path, record: ServerRecord) -> Launch:
        if not self.data.exists():
            await self._create(programs, record.password)
        # Postgres would take a zombie, or a stranger with the old pid, for a server that still runs.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        settings = {**SETTINGS, "port": record.ports["sql"]}
        return _command(programs / "postgres", self.data, *(f"--{k}={v}" for k, v in settings.items()))

    async def check(self, record: ServerRecord) -> str | None:
        import asyncpg

        try:
            connection = await asyncpg.connect(database_url(record), timeout=5)
            await connection.close(timeout=5)
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            return repr(error)
        return None

    async def _create(self, programs: Path, password: str) -> None:
        """Build the data folder under another name, so that an interruption leaves no half of one."""
        for abandoned in self.data.parent.glob("postgres-new-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix="postgres-new-", dir=self.data.parent))
        # The built-in locale knows Unicode, and sorts the same after an upgrade of the system.
        locale = ("--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8")
        initdb = _command(programs / "initdb", draft, "--username=perdure", "--auth=reject", *locale)
        alone = _command(programs / "postgres", draft, "--exit_on_error=on", "postgres", mode="--single")
        script = f"ALTER ROLE perdure PASSWORD '{password}'\nCREATE DATABASE perdure\n"
        if not (await initdb.run(self.log) and await alone.run(self.log, script)):
            raise self.failure("could not create its data folder")
        with (draft / "pg_hba.conf").open("w") as rules:
            rules.write(f"host all all {LOOPBACK}/32 scram-sha-256\n")
            rules.flush()
            os.fsync(rules.fileno())
        draft.rename(self.data)


def _command(program: Path, data: Path, *options: str, mode: str | None = None) -> Launch:
    """A Postgres program on a data folder, under an account that Postgres accepts.

    Postgres refuses root, so root runs it as `nobody`, who cannot pass through the private folders above
    the data. It need not: the process starts inside the folder, and names it /proc/self/cwd, which the
    kernel follows without walking the path. So the data stays in the home and no folder is opened up,
    and it takes no user namespace, mount or capability that an ordinary container lacks.
    """
    account = _hand_over(data) if os.geteuid() == 0 else None
    path = "/proc/self/cwd" if account else data
    return Launch([program, *([mode] if mode else []), "-D", path, *options], data, account)


def _hand_over(data: Path) -> SystemUser:
    import pwd  # missing on Windows, where importing this package must still work

    try:
        Path("/proc/self/cwd").stat()
        nobody = pwd.getpwnam("nobody")
        if data.stat().st_uid != nobody.pw_uid:
            # The folder itself goes last, so that an interrupted hand-over is done again.
            for path in (*data.rglob("*"), data):
                os.lchown(path, nobody.pw_uid, nobody.pw_gid)
    except (KeyError, OSError) as error:
        raise SettingsError(
            f"Postgres refuses to run as root, and it cannot run as `nobody` here ({error}): "
            "run Perdure as an ordinary user, or set PERDURE_DATABASE_URL to a Postgres of your own"
        ) from error
    return SystemUser(nobody.pw_uid, nobody.pw_gid)
