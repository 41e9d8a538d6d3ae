"""The rules, run by promtool on made-up series with one sample a minute."""

import json
import subprocess

import pytest

from monitoring.files import FOLDER, contents
from monitoring.rules import RULES
from tests.support.servers import program

STORE_SEEN = "fogline_store_seen_timestamp_seconds"
FOG = 'fogline_alert_seen_timestamp_seconds{{camera="k1",route="G42",severity="{}",instance="{}"}}'.format
K1 = {'fogline_camera_info{camera="k1",route="G42"}': "1x100"}
AT_K1 = 'camera="k1",route="G42"'

# The rule, its series, and the labels of what fires at each minute that is checked.
CASES = {
    "fog follows custom severities and ends with the alert": (
        "FoglineFog",
        {STORE_SEEN: "1+1x9", FOG("advisory", "a"): "_ 2 3 stale", FOG("雾", "a"): "_ _ _ 4 5 stale"},
        {0: None, 1: f'{AT_K1},severity="advisory"', 3: f'{AT_K1},severity="雾"', 5: None},
    ),
    "fog holds through an outage, and ends only when fogline is back to say so": (
        "FoglineFog",
        {STORE_SEEN: "1 2 3 stale _x96 101", FOG("yellow", "a"): "1 stale", FOG("red", "a"): "_ 2 3 stale"},
        {3: f'{AT_K1},severity="red"', 99: f'{AT_K1},severity="red"', 100: None},
    ),
    "a replica that died in fog does not keep the alert": (
        "FoglineFog",
        {
            f'{STORE_SEEN}{{instance="a"}}': "1.5 2.5 stale",
            f'{STORE_SEEN}{{instance="b"}}': "1+1x9",
            FOG("red", "a"): "1.5 2.5 stale",
            FOG("red", "b"): "1 2 3 stale",
        },
        {1: f'{AT_K1},severity="red"', 2: f'{AT_K1},severity="red"', 3: None},
    ),
    "blind in fog": (
        "FoglineFogUnconfirmed",
        K1 | {'fogline_alert_confirmed{camera="k1"}': "1 0 0 1"},
        {1: None, 2: AT_K1, 3: None},
    ),
    "a moved camera that seems to see fog, but not one that has only moved": (
        "FoglineFogSuspected",
        K1
        | {
            'fogline_camera_moved{camera="k1"}': "1x9",
            'fogline_suspected_visibility_meters{camera="k1"}': "_ _ 90 120 stale",
        },
        {1: None, 2: None, 3: AT_K1, 4: None},
    ),
    "blind for long, but not for a moment": (
        "FoglineCameraBlind",
        K1 | {'fogline_camera_up{camera="k1"}': "0 0 1 0x5 1"},
        {1: None, 7: None, 8: AT_K1, 9: None},
    ),
    "dirty": ("FoglineLensDirty", K1 | {'fogline_lens_dirty{camera="k1"}': "0 1x70"}, {60: None, 61: AT_K1}),
    "down": ("FoglineDown", {"fogline_store_up": "1 0 0 stale"}, {2: None, 3: None, 4: ""}),
    "no Redis for any replica": (
        "FoglineRedisDown",
        {'fogline_store_up{instance="a"}': "0x5", 'fogline_store_up{instance="b"}': "1 1 0 0"},
        {1: None, 3: ""},
    ),
    "no archive for one replica, but not for a moment": (
        "FoglineArchiveDown",
        {'fogline_archive_up{instance="a"}': "1x9", 'fogline_archive_up{instance="b"}': "0 1 0x5 1"},
        {1: None, 6: None, 7: "", 8: None},
    ),
    "no workers": ("FoglineNoWorkers", {"fogline_workers": "1 0 0"}, {1: None, 2: ""}),
    "many pictures skipped, but not a few": (
        "FoglineFallingBehind",
        {
            'fogline_readings_total{status="ok"}': "0+100x40",
            "fogline_frames_superseded_total": "0+5x20 150+50x19",
        },
        {20: None, 30: ""},
    ),
    "a late webhook": (
        "FoglineWebhookBehind",
        {'fogline_webhook_delay_seconds{webhook="signs"}': "0 30 90 150 0"},
        {2: None, 3: 'webhook="signs"', 4: None},
    ),
    "an event that was set aside": (
        "FoglineWebhookDropped",
        {'fogline_webhook_attempts_total{webhook="signs",result="set_aside"}': "0 0 1x30"},
        {1: None, 2: 'webhook="signs"', 30: None},
    ),
    "a dropped event": (
        "FoglineWebhookDropped",
        {'fogline_webhook_attempts_total{webhook="signs",result="dropped"}': "0 0 1x30"},
        {1: None, 2: 'webhook="signs"', 30: None},
    ),
}


def promtool(*arguments):
    done = subprocess.run([program("promtool"), *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_committed_files_are_what_make_monitoring_writes():
    assert {name: (FOLDER / name).read_text("utf-8") for name in contents()} == contents()


def test_promtool_passes_the_files():
    promtool("check", "rules", "--lint-fatal", FOLDER / "prometheus/rules.yml")
    promtool("check", "config", "--syntax-only", FOLDER / "prometheus/prometheus.yml")


def test_every_rule_has_a_case():
    assert {name for name, _, _ in CASES.values()} == {rule.name for rule in RULES}


@pytest.mark.parametrize("case", CASES)
def test_a_rule_fires_when_it_should_and_only_then(tmp_path, case):
    name, series, firing = CASES[case]
    ignored = "alertname, alertstate, service" + ("" if name == "FoglineFog" else ", severity")
    checks = [
        {
            "expr": f'max without ({ignored}) (ALERTS{{alertname="{name}",alertstate="firing"}})',
            "eval_time": f"{minute}m",
            "exp_samples": [] if labels is None else [{"labels": f"{{{labels}}}", "value": 1}],
        }
        for minute, labels in firing.items()
    ]
    inputs = [{"series": key, "values": values} for key, values in series.items()]
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": checks}
    file = tmp_path / "test.yml"
    file.write_text(json.dumps({"rule_files": [str(FOLDER / "prometheus/rules.yml")], "tests": [test]}))
    promtool("test", "rules", file)
