"""What people put around PostgreSQL, and what happens to it."""

import os
import shutil
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from tests.servers import Process, free_port


class PgBouncer(Process):
    """In transaction mode, with fewer server connections than its clients have."""

    def __init__(self, postgres):
        port, program = free_port(), shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        super().__init__([program, *(["--user", "postgres"] if os.geteuid() == 0 else [])], port)
        folder = Path(self._scratch.name)
        folder.chmod(0o755)
        lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port} user=faq", "[pgbouncer]"]
        lines += ["listen_addr = 127.0.0.1", f"listen_port = {port}", "unix_socket_dir =", "auth_type = any"]
        lines += ["pool_mode = transaction", "default_pool_size = 3", "server_round_robin = 1"]
        (folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        self.command.append(str(folder / "pgbouncer.ini"))
        self._postgres = postgres

    def new_database(self):
        return self._postgres.new_database().replace(f":{self._postgres.port}/", f":{self.port}/")


@contextmanager
def frozen(postgres):
    """The server's processes stand still, while the kernel keeps their connections open."""
    leader = psutil.Process(postgres.process.pid)
    leader.suspend()
    processes = [leader, *leader.children()]

    def send(signal_number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal_number)

    try:
        send(signal.SIGSTOP)
        yield
    finally:
        send(signal.SIGCONT)
