"""The Compose file and the Kubernetes manifests, as far as they can be checked without an engine."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from typer.main import get_command

from fogline.cli import app
from fogline.config.settings import Settings
from tests.support.servers import program

ROOT = Path(__file__).parents[2]
SECRETS = ("REDIS_PASSWORD", "POSTGRES_PASSWORD", "FOGLINE_API_KEY", "FOGLINE_READ_KEY", "GRAFANA_PASSWORD")
ALWAYS = {"api", "worker", "redis", "postgres", "prometheus", "grafana"}
PROFILES = {"": set(), "demo": {"simulator"}, "gpu": {"gpu-worker"}, "alertmanager": {"alertmanager"}}


def compose_config(folder, profile="", secrets=SECRETS):
    (file := folder / "env").write_text("".join(f"{name}=s3cret{name}\n" for name in secrets))
    command = [program("docker-compose"), "--env-file", file, "config", "--format", "json"]
    variables = {"COMPOSE_PROFILES": profile, "HOME": str(folder)}
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def check_fogline_takes(arguments, variables):
    name, *options = arguments
    get_command(app).commands[name].make_context(name, options)
    names = {each.removeprefix("FOGLINE_").lower() for each in variables if each.startswith("FOGLINE_")}
    assert names <= Settings.model_fields.keys()


@pytest.mark.parametrize("profile", PROFILES)
def test_each_profile_is_valid_and_publishes_only_the_api_and_grafana_on_loopback(tmp_path, profile):
    done = compose_config(tmp_path, profile)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert services.keys() == ALWAYS | PROFILES[profile]
    published = {(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])}
    assert published == {("api", "127.0.0.1"), ("grafana", "127.0.0.1")}
    for service in services.values():
        assert "s3cret" not in str(service["command"])
        if "build" in service:
            check_fogline_takes(service["command"], service["environment"])
        else:
            mounted = [each["source"] for each in service["volumes"] if each["type"] == "bind"]
            assert all(Path(source).is_dir() for source in mounted)


def test_compose_gives_every_worker_the_apis_site_folder(tmp_path):
    services = json.loads(compose_config(tmp_path, "gpu").stdout)["services"]
    for name in ("api", "worker", "gpu-worker"):
        (site,) = services[name]["volumes"]
        assert (Path(site["source"]).name, site["target"]) == ("site", services[name]["working_dir"])
        assert ("FOGLINE_DATABASE_URL" in services[name]["environment"]) == (name == "api")


@pytest.mark.parametrize("given", [(), ("ALERT_WEBHOOK_URL",)])
def test_alertmanager_has_an_address_and_needs_no_variable_that_is_not_set(tmp_path, given):
    config = json.loads(compose_config(tmp_path, "alertmanager", SECRETS + given).stdout)
    # `config` passes with a secret's variable unset, but `up` does not.
    assert {each["environment"] for each in config["secrets"].values()} <= set(SECRETS)
    (file,) = config["services"]["alertmanager"]["configs"]
    assert f"url_file: {file['target']}" in (ROOT / "docker/prometheus/alertmanager.yml").read_text()
    address = config["configs"][file["source"]]["content"]
    assert address == "s3cretALERT_WEBHOOK_URL" if given else address.endswith(".invalid/")


def test_the_documented_key_files_hold_no_line_break(tmp_path):
    """The Prometheus Operator would send it as part of the key."""
    commands = re.findall(r"^\$ (.*> \w+-key)$", (ROOT / "docs/deploying.md").read_text(), re.MULTILINE)
    subprocess.run(
        "\n".join(commands).replace("openssl", shlex.quote(program("openssl"))),
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    for name in ("api-key", "read-key"):
        assert re.fullmatch("[0-9a-f]{64}", (tmp_path / name).read_text())


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    done = compose_config(tmp_path, secrets=set(SECRETS) - {missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_the_kubernetes_manifests_fit_its_schemas_and_run_fogline_as_it_is():
    files = (ROOT / "docker/kubernetes").rglob("*.yaml")
    resources = [each for file in files for each in yaml.safe_load_all(file.read_text())]
    built_in = [each for each in resources if not each["apiVersion"].startswith("monitoring.coreos.com")]
    pods = [each["spec"]["template"]["spec"] for each in built_in if "template" in each["spec"]]
    assert pods
    for resource in built_in:
        kubernetes_validate.validate(resource, "1.33", strict=True)
    for pod in pods:
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        if container["image"].startswith("fogline"):
            check_fogline_takes(container["args"], [each["name"] for each in container["env"]])
            (mount,) = [
                each for each in container["volumeMounts"] if each["mountPath"] == container["workingDir"]
            ]
            (site,) = [each for each in pod["volumes"] if each["name"] == mount["name"]]
            assert site["secret"]["secretName"] == "fogline-site"
