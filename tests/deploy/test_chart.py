"""The chart as helm renders it. scripts/check-chart installs it on a real API server."""

import base64
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from tests.servers import Faqmatch, Process, free_port, wait_until

from faqmatch_api.cli.environment import known_variables
from faqmatch_api.cli.serving import serve

ROOT = Path(__file__).parents[2]
HELM = shutil.which("helm") or shutil.which("helm", path=ROOT / ".venv-tools" / "bin")
EVERYTHING = "--values", Path(__file__).with_name("everything.yaml")

pytestmark = pytest.mark.skipif(not HELM, reason="helm is not on PATH, and there was no micromamba to install it.")


def helm(command, *arguments, chart=ROOT / "helm"):
    return subprocess.run([HELM, command, *arguments, chart], capture_output=True, text=True, check=False)


def rendered(*arguments, release="faqmatch", **where):
    run = helm("template", release, *arguments, **where)
    assert run.returncode == 0, run.stderr
    return {(one["kind"], one["metadata"]["name"]): one for one in yaml.safe_load_all(run.stdout) if one}


def pod_of(workload):
    return workload["spec"].get("template", workload)


def container_of(workload):
    return pod_of(workload)["spec"]["containers"][0]


def expanded(text, variables):
    return re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], str(text))


def environment(objects, workload):
    """As the kubelet would put it together."""
    variables = {}
    for variable in container_of(objects[workload])["env"]:
        if source := variable.get("valueFrom", {}).get("secretKeyRef"):
            value = base64.b64decode(objects["Secret", source["name"]]["data"][source["key"]]).decode()
        else:
            value = expanded(variable["value"], variables)
        variables[variable["name"]] = value
    return variables


@pytest.mark.parametrize("values", [(), EVERYTHING])
def test_it_passes_lint_and_sets_only_settings_that_exist(values):
    assert (run := helm("lint", "--strict", *values)).returncode == 0, run.stdout
    names = {variable["name"] for variable in container_of(rendered(*values)["Deployment", "faqmatch"])["env"]}
    assert names - known_variables(serve) == {"REDIS_PASSWORD"}


def test_the_default_is_one_replica_on_a_volume_with_a_small_redis():
    objects = rendered()
    assert set(objects) == {
        *((kind, name) for kind in ("Deployment", "Service", "Secret") for name in ("faqmatch", "faqmatch-redis")),
        ("PersistentVolumeClaim", "faqmatch"),
        ("PersistentVolumeClaim", "faqmatch-cache"),
        ("Pod", "faqmatch-test"),
    }
    server = objects["Deployment", "faqmatch"]
    assert (server["spec"]["replicas"], server["spec"]["strategy"]) == (1, {"type": "Recreate"})
    assert container_of(server)["image"] == f"faqmatch:{version('faqmatch')}"
    assert pod_of(server)["spec"]["enableServiceLinks"] is False


def test_on_postgresql_it_has_no_volume_and_replaces_pods_one_by_one():
    objects = rendered(*EVERYTHING)
    added = {"HorizontalPodAutoscaler", "PodDisruptionBudget", "Ingress", "NetworkPolicy", "ServiceMonitor"}
    added |= {"PrometheusRule", "ServiceAccount"}
    assert {kind for kind, name in objects if name == "faqmatch"} == {"Deployment", "Service", *added}
    spec = objects["Deployment", "faqmatch"]["spec"]
    assert "replicas" not in spec and spec["strategy"]["rollingUpdate"]["maxUnavailable"] == 0


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("replicas=2", "Several replicas cannot share SQLite"),
        ("autoscaling.enabled=true", "Several replicas cannot share SQLite"),
        ("replicaCount=2", "replicaCount"),
        ("llm.url=https://llm.example.com", "needs llm.model"),
        ("logLevel=debug", "logLevel"),
        ("ingress.enabled=true,ingress.tlsSecret=certificate", "needs ingress.host"),
    ],
)
def test_values_that_cannot_work_are_refused(setting, message):
    run = helm("template", "--set", setting)
    assert run.returncode and message in run.stderr


@pytest.mark.parametrize(
    ("setting", "ports"),
    [
        ("logLevel=info", []),
        ("database.existingSecret=a,redis.existingSecret=b", [5432, 6379]),
        (
            "database.existingSecret=a,database.ports={6432,5433},redis.existingSecret=b,redis.ports={6380}",
            [6432, 5433, 6380],
        ),
        ("llm.url=https://llm.example.com/v1,llm.model=small", [443]),
        ("llm.url=http://llm.models:8080/v1,llm.model=small", [8080]),
    ],
)
def test_the_network_policy_opens_the_ports_of_what_is_in_use(setting, ports):
    policy = rendered("--set", f"networkPolicy.enabled=true,redis.enabled=false,{setting}")["NetworkPolicy", "faqmatch"]
    opened = [port["port"] for rule in policy["spec"]["egress"] for port in rule.get("ports", ())]
    assert opened == [53, 53, 5353, 5353, *ports, 443, 80]


@pytest.mark.parametrize(
    ("host", "namespaces"),
    [("llm", []), ("llm.models:80", ["models"]), ("llm.models.svc.cluster.local", ["models"]), ("a.example.com", [])],
)
def test_the_network_policy_opens_any_port_of_the_pods_behind_a_service(host, namespaces):
    objects = rendered("--set", f"networkPolicy.enabled=true,llm.url=http://{host}/v1,llm.model=small")
    (rule,) = (rule for rule in objects["NetworkPolicy", "faqmatch"]["spec"]["egress"] if "ports" not in rule)
    others = [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}} for name in namespaces]
    assert rule["to"] == [{"podSelector": {}}, *others]


def test_the_pod_takes_an_account_labels_volumes_containers_and_a_digest():
    server = rendered(*EVERYTHING)["Deployment", "faqmatch"]
    labels, pod = pod_of(server)["metadata"]["labels"], pod_of(server)["spec"]
    assert labels.items() >= {"team": "support", **server["spec"]["selector"]["matchLabels"]}.items()
    assert (pod["serviceAccountName"], [one["name"] for one in pod["containers"]]) == (
        "faqmatch",
        ["faqmatch", "proxy"],
    )
    mounted = {mount["name"] for mount in container_of(server)["volumeMounts"]}
    assert "certificate" in mounted and mounted == {volume["name"] for volume in pod["volumes"]}
    assert re.fullmatch(r"faqmatch:[\d.]+@sha256:\w{64}", container_of(server)["image"])


def test_it_can_be_a_subchart_under_a_condition_and_under_several_aliases(tmp_path):
    shutil.copytree(ROOT / "helm", tmp_path / "charts/faqmatch")
    aliases = "help", "sales", "unused"
    needs = [{"name": "faqmatch", "version": "*", "alias": one, "condition": f"{one}.enabled"} for one in aliases]
    parent = {"apiVersion": "v2", "name": "shop", "version": "1.0.0", "dependencies": needs}
    (tmp_path / "Chart.yaml").write_text(yaml.safe_dump(parent))
    values = "help.enabled=true,sales.fullnameOverride=selling,unused.enabled=false,global.region=eu"
    objects = rendered("--set", values, release="shop", chart=tmp_path)
    services = {name: one["spec"]["selector"] for (kind, name), one in objects.items() if kind == "Service"}
    assert services.keys() == {"shop-help", "shop-help-redis", "selling", "selling-redis"}
    assert services["shop-help"] != services["selling"]


@pytest.mark.parametrize(
    ("setting", "workers"),
    [
        ("replicas=1", "2"),
        ("resources.limits.cpu=2500m", "3"),
        ("resources.limits.cpu=0.5", "1"),
        ("resources.limits.cpu=null,resources.requests.cpu=4", "4"),
        ("resources=null", "1"),
        ("workers=5", "5"),
    ],
)
def test_the_workers_follow_the_cpu_limit(setting, workers):
    assert environment(rendered("--set", setting), ("Deployment", "faqmatch"))["FAQMATCH_WORKERS"] == workers


def test_the_llm_key_comes_from_a_secret():
    variables = {one["name"]: one for one in container_of(rendered(*EVERYTHING)["Deployment", "faqmatch"])["env"]}
    assert variables["FAQMATCH_LLM_KEY"]["valueFrom"] == {"secretKeyRef": {"name": "own-llm", "key": "key"}}


def test_sources_get_their_allowed_places_and_their_credentials():
    variables = {one["name"]: one for one in container_of(rendered(*EVERYTHING)["Deployment", "faqmatch"])["env"]}
    assert variables["FAQMATCH_SOURCE_ALLOW"]["value"] == "wiki.corp,/srv/help"
    assert variables["FAQMATCH_SOURCE_CREDENTIALS"]["valueFrom"]["secretKeyRef"]["name"] == "own-sources"


def test_each_service_selects_its_own_pods_alone_even_under_the_longest_name():
    objects = rendered(release="r" * 53)
    pods = {name: pod_of(one)["metadata"]["labels"] for (k, name), one in objects.items() if k in ("Deployment", "Pod")}
    for (kind, name), one in objects.items():
        assert len(name) <= 63
        if kind == "Service":
            assert [pod for pod, labels in pods.items() if one["spec"]["selector"].items() <= labels.items()] == [name]


def test_the_default_pods_work_together_as_processes_and_pass_helm_test(tmp_path):
    objects, port = rendered("--set", f"llm.url=http://127.0.0.1:{free_port()}/v1,llm.model=unused"), free_port()
    redis = container_of(objects["Deployment", "faqmatch-redis"])
    password = environment(objects, ("Deployment", "faqmatch-redis"))
    command = [*redis["command"], *(expanded(part, password) for part in redis["args"])]
    settings = {
        name.removeprefix("FAQMATCH_").lower(): value.replace("faqmatch-redis:6379", f"127.0.0.1:{port}")
        for name, value in environment(objects, ("Deployment", "faqmatch")).items()
    } | {"cache_dir": tmp_path}
    with Process([*command, "--bind", "127.0.0.1", "--port", port], port), Faqmatch(**settings) as server:
        wait_until(lambda: "faqmatch_redis_up 1.0" in server.client.get("/metrics").text, 10)
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            server.client.get(
                container_of(objects["Deployment", "faqmatch"])[probe]["httpGet"]["path"]
            ).raise_for_status()

        def helm_test(**changed):
            script = container_of(objects["Pod", "faqmatch-test"])["command"][1:]
            variables = os.environ | environment(objects, ("Pod", "faqmatch-test")) | {"URL": server.url} | changed
            return subprocess.run([sys.executable, *script], env=variables, check=False).returncode

        assert (helm_test(), helm_test(KEY="wrong")) == (0, 1)

        server.client.headers["Authorization"] = f"Bearer {settings['admin_key']}"
        server.client.put("/kbs/default").raise_for_status()
        server.client.post("/match", json={"query": "Is anyone there?"})
        rules = rendered("--set", "alerts.enabled=true")["PrometheusRule", "faqmatch"]["spec"]["groups"][0]["rules"]
        watched = {name for rule in rules for name in re.findall(r'(faqmatch_\w+)\{job="faqmatch"', rule["expr"])}
        (scrape,) = rendered("--set", "serviceMonitor.enabled=true")["ServiceMonitor", "faqmatch"]["spec"]["endpoints"]
        source = scrape["authorization"]["credentials"]
        key = base64.b64decode(objects["Secret", source["name"]]["data"][source["key"]]).decode()
        metrics = server.client.get(scrape["path"], headers={"Authorization": f"Bearer {key}"}).text
        # A metric of the sources is only declared until there is a source.
        assert watched and watched <= set(re.findall(r"^(?:# TYPE )?(\w+)", metrics, re.M))
