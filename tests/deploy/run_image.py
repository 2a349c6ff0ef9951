"""Runs a built image's own command as a container engine would. scripts/check-image calls it, in new namespaces."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

QUERY = "i lost my card"


def confine(root, user):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for arguments in (
        ["--bind", root, root],
        ["-o", "remount,bind,ro", root],
        ["-t", "proc", "proc", root / "proc"],
        ["--rbind", "/dev", root / "dev"],
        ["-t", "tmpfs", "tmpfs", root / "tmp"],
        ["-t", "tmpfs", "-o", f"uid={user.split(':')[0]},mode=700", "tmpfs", root / "data"],
    ):
        subprocess.run(["mount", *arguments], check=True)


def curl(path, *arguments):
    command = ["curl", "--silent", "--fail", "--noproxy", "*", "-H", "Authorization: Bearer key", *arguments]
    return subprocess.run([*command, f"http://127.0.0.1:8000{path}"], capture_output=True, check=False).stdout


def main(root, description, faq):
    image = json.loads(description.read_text())["OCIv1"]["config"]
    assert not image["User"].startswith(("0", "root")) and not list(root.glob("opt/faqmatch/lib/*/*/torch*"))
    confine(root, image["User"])
    variables = dict(variable.split("=", 1) for variable in image["Env"]) | {"FAQMATCH_ADMIN_KEY": "key"}
    variables["http_proxy"] = "http://127.0.0.1:9"  # Nothing listens there.
    inside = ["chroot", f"--userspec={image['User']}", root]
    command = [*inside, *image["Entrypoint"], *image["Cmd"]]
    health_check = [*inside, *json.loads(description.read_text())["Docker"]["config"]["Healthcheck"]["Test"][1:]]
    assert subprocess.run(health_check, env=variables, capture_output=True, check=False).returncode == 1
    started, server = time.monotonic(), subprocess.Popen(command, env=variables)
    try:
        while not curl("/readyz"):
            assert server.poll() is None and time.monotonic() < started + 120, "it did not start"
            time.sleep(0.1)
        seconds = time.monotonic() - started
        subprocess.run(health_check, env=variables, check=True)
        assert curl("/kbs/default/import", "--form", f"file=@{faq}")
        found = json.loads(curl("/match", "--json", json.dumps({"query": QUERY})))["match"]
        assert found["id"] == "card-lost"
        resident = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) // 1024
        print(f"Ready in {seconds:.1f} s, {resident} MiB at most. {QUERY!r} gives {found['id']}.")  # noqa: T201
        assert curl("/kbs/default", "--request", "PATCH", "--json", '{"language": "de"}'), "a model is missing"
    finally:
        server.terminate()
        status = server.wait(30)
    assert status == 0


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
