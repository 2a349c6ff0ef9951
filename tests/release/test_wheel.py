import os
import subprocess
import sys
import zipfile

from tests.servers import EXAMPLES, Faqmatch


def test_the_wheel_serves_from_outside_the_checkout_without_torch(tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=EXAMPLES.parent, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    tracked = subprocess.check_output(["git", "ls-files", "src", "api", "index"], cwd=EXAMPLES.parent, text=True)
    assert not [name for name in tracked.splitlines() if not (site / name.partition("/")[2]).exists()]
    (site / "torch.py").write_text("raise SystemExit('Serving has imported torch.')")
    monkeypatch.setenv("PYTHONPATH", os.fspath(site))  # ahead of the checkout
    monkeypatch.chdir(tmp_path)
    where = subprocess.check_output([sys.executable, "-c", "import faqmatch; print(faqmatch.__file__)"], text=True)
    assert where.startswith(os.fspath(site))

    with Faqmatch(EXAMPLES / "bank.csv") as server:
        result = server.client.post("/match", json={"query": "i lost my card"}).json()
        assert (result["match"]["id"], result["calibrated"]) == ("card-lost", True)
        assert server.client.get("/admin/main.js").status_code == 200
