"""Real servers on free loopback ports, for tests and benchmarks. Each is a context manager that cleans up."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx
import psycopg

from faqmatch.kb_settings import ENGLISH_ENCODER, ENGLISH_VERIFIER
from faqmatch_index.hub import locate

ADMIN_KEY = "test-admin-key"
EXAMPLES = Path(__file__).parents[1] / "examples"
FIXTURES = Path(__file__).with_name("fixtures")
FAQMATCH = [sys.executable, "-m", "faqmatch_api"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    """Returns what the condition gave."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.02)
    return value


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A server that can be stopped and started again on the same port. Its output goes to `log`."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, port, **popen):
        self.command, self.port, self._popen = [str(part) for part in command], port, popen
        self._scratch = TemporaryDirectory()
        self.log = Path(self._scratch.name) / "log"
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._scratch.cleanup()

    def launch(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self._popen)
        return self

    def start(self, seconds=120):
        return self.launch().wait_until_up(seconds)

    def wait_until_up(self, seconds=120):
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_up(), seconds)
            assert self.process.poll() is None, self.log.read_text()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def is_up(self):
        return accepts(self.port)

    def stop(self, how=None):
        """Returns the exit status."""
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(how or self.stop_signal)
        return self.process.wait(60)


class Faqmatch(Process):
    """`faqmatch serve` with these arguments. Keywords are FAQMATCH_* variables. `client` has the admin key.

    It has the English default models, and downloads no others.
    """

    def __init__(self, *arguments, port=None, command=FAQMATCH, **settings):
        locate(ENGLISH_ENCODER, "encoder")
        locate(ENGLISH_VERIFIER, "cross-encoder")
        port = port or free_port()
        variables = {
            f"FAQMATCH_{name.upper()}": str(value) for name, value in {"admin_key": ADMIN_KEY, **settings}.items()
        }
        environment = os.environ | variables | {"HF_HUB_OFFLINE": "1"}
        super().__init__([*command, "serve", "--port", port, *arguments], port, env=environment)
        self._popen["env"].setdefault("FAQMATCH_DATA_DIR", self._scratch.name)
        self.url = f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=600, trust_env=False)


class Redis(Process):
    def __init__(self):
        port = free_port()
        super().__init__(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], port)
        self.url = f"redis://127.0.0.1:{port}/0"


class Haproxy(Process):
    """Spreads requests over the replicas that are ready. It retries nothing, so it hides no failure.

    In the mode "tcp" it spreads connections instead, as a Kubernetes Service does.
    """

    def __init__(self, *replicas, mode="http"):
        port, program = free_port(), shutil.which("haproxy") or "/usr/sbin/haproxy"
        super().__init__([program, "-f"], port)
        config = Path(self._scratch.name) / "haproxy.cfg"
        lines = ["global", "maxconn 256", "listen faq", f"bind 127.0.0.1:{port}", f"mode {mode}", "retries 0"]
        lines += [f"timeout {kind} 60s" for kind in ("connect", "client", "server", "check")]
        lines += ["option httpchk GET /readyz", "default-server check inter 500ms fall 1 rise 1"]
        lines += [f"server {replica.port} 127.0.0.1:{replica.port}" for replica in replicas]
        config.write_text("\n".join(lines) + "\n")
        self.command.append(str(config))
        self.url = f"http://127.0.0.1:{port}"


class Nginx(Process):
    """Ends TLS, with a certificate of its own, and serves one replica under /faq/, which it removes from the path."""

    def __init__(self, replica, *directives):
        port, program = free_port(), shutil.which("nginx") or "/usr/sbin/nginx"
        super().__init__([program, "-e", "stderr", "-c"], port)
        folder = Path(self._scratch.name)
        self.certificate, key, config = folder / "certificate.pem", folder / "key.pem", folder / "nginx.conf"
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=127.0.0.1"
        names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", self.certificate]
        subprocess.run([*request.split(), *names], check=True, capture_output=True)
        scratch = [f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
        config.write_text(f"""
            daemon off; master_process off; pid {folder}/pid; events {{}}
            http {{
                access_log off; {" ".join(scratch)}
                server {{
                    listen 127.0.0.1:{port} ssl; ssl_certificate {self.certificate}; ssl_certificate_key {key};
                    location /faq/ {{ proxy_pass {replica.url}/; client_max_body_size 51m; {" ".join(directives)} }}
                }}
            }}""")
        self.command.append(str(config))
        self.url = f"https://127.0.0.1:{port}/faq"


class Postgres(Process):
    stop_signal = signal.SIGINT  # SIGTERM would wait for the clients

    def __init__(self, folder):
        port, as_user = free_port(), {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}
        if as_user:
            shutil.chown(folder, "postgres")
        initdb = [postgres_program("initdb"), "-D", folder, "-U", "faq", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **as_user)
        # -F skips fsync, which only a power cut needs. Files that have reached the disk are slow to delete.
        command = [postgres_program("postgres"), "-F", "-D", folder, "-p", port, "-h", "127.0.0.1", "-k", ""]
        super().__init__(command, port, **as_user)
        self._url = f"postgresql://faq@127.0.0.1:{port}"

    def __exit__(self, *details):
        self.stop_signal = signal.SIGQUIT  # The data is about to be deleted, so it need not be written out first.
        super().__exit__(*details)

    def is_up(self):
        with suppress(psycopg.OperationalError), psycopg.connect(f"{self._url}/postgres"):
            return True
        return False

    def new_database(self):
        """The URL of an empty one."""
        name = f"db_{uuid4().hex}"
        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._url}/{name}"


def postgres_program(name):
    """Debian keeps the server's programs off PATH."""
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None) or shutil.which(name)


@contextmanager
def postgres():
    with TemporaryDirectory() as folder, Postgres(folder) as server:
        yield server
