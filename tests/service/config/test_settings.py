import os

import pytest

from fogline.config.settings import Settings, load_settings
from fogline.runtime.errors import SettingsError


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("FOGLINE_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "fogline.toml"


def test_flags_come_before_variables_and_variables_before_the_file(config, monkeypatch):
    config.write_text(
        "port = 1\nworkers = 1\ninterval_s = 1\n[alerts]\nraise_after_s = 1\nclear_after_s = 1\n"
    )
    for name in ("PORT", "WORKERS", "ALERTS__CLEAR_AFTER_S"):
        monkeypatch.setenv(f"FOGLINE_{name}", "2")
    settings = load_settings(port=3, workers=None)
    assert (settings.port, settings.workers, settings.interval_s) == (3, 2, 1)
    assert (settings.alerts.raise_after_s, settings.alerts.clear_after_s) == (1, 2)


def test_the_defaults_are_safe():
    settings = load_settings()
    assert (settings.host, settings.interval_s, settings.redis_url) == ("127.0.0.1", 10, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("intervall = 5", "intervall: unknown key"),
        ("_env_file = 'x'", "_env_file: unknown key"),
        ("[alerts]\nclear_after = 5", "alerts.clear_after: unknown key"),
        ("[[cameras]]\nid = 'a'\nurl = 'rtsp://h/'\npasword = 'hunter2'", "cameras.0.pasword: unknown key"),
        ("interval_s = 0", "interval_s: .* greater than"),
        ("port = ", "not valid TOML: .* line 1|end of document"),
        ("api_key = 'hunter2'\nread_key = 'hunter2'", "cannot be empty or the same"),
        ("cameras = [{id='a', url='rtsp://h/'}, {id='a', url='rtsp://h/'}]", "two cameras have the id 'a'"),
        ("alerts.steps = [{below_m=90, severity='a'}, {below_m=90, severity='b'}]", "its own below_m"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(config, text, message):
    config.write_text(text)
    with pytest.raises(SettingsError, match=message) as error:
        load_settings()
    assert "hunter2" not in str(error.value)


def test_a_misspelt_variable_is_an_error(monkeypatch):
    monkeypatch.setenv("FOGLINE_REDIS_URI", "redis://somewhere")
    with pytest.raises(SettingsError, match="did you mean FOGLINE_REDIS_URL"):
        load_settings()


def test_secrets_and_other_paths_are_found_beside_the_file(tmp_path):
    (folder := tmp_path / "etc").mkdir()
    (folder / "key").write_text("hunter2\n")
    (folder / "site.toml").write_text("api_key_file = 'key'\ninventory = 'cameras.csv'")
    settings = load_settings(folder / "site.toml")
    assert (settings.api_key.get_secret_value(), settings.inventory) == ("hunter2", folder / "cameras.csv")
    assert "hunter2" not in repr(settings)


def test_a_cameras_video_file_is_found_beside_the_file_too(tmp_path):
    (folder := tmp_path / "etc").mkdir()
    (folder / "site.toml").write_text("cameras = [{id='a', url='clip.mp4'}, {id='b', url='rtsp://h/'}]")
    urls = [camera.url for camera in load_settings(folder / "site.toml").cameras]
    assert urls == [str(folder / "clip.mp4"), "rtsp://h/"]


def test_a_cameras_authority_is_found_beside_the_file_too(tmp_path):
    (folder := tmp_path / "etc").mkdir()
    (folder / "site.toml").write_text("cameras = [{id='a', url='https://h/', ca_file='ca.pem'}]")
    assert load_settings(folder / "site.toml").cameras[0].ca_file == folder / "ca.pem"


def test_a_lists_url_is_secret_and_a_flag_overrides_one_column(config):
    url = "https://127.0.0.1/cameras?key=hunter2"
    config.write_text(f"inventory = '{url}'\n[columns]\nid = 'Tag'\nurl = 'A'", "utf-16")
    settings = load_settings(columns={"url": "B"})
    assert (settings.inventory.get_secret_value(), settings.columns) == (url, {"id": "Tag", "url": "B"})
    assert "hunter2" not in repr(settings)


def test_a_key_is_taken_without_the_line_break_that_a_secret_store_kept(monkeypatch):
    monkeypatch.setenv("FOGLINE_API_KEY", "hunter2\n")
    assert load_settings().api_key.get_secret_value() == "hunter2"


def test_settings_made_in_code_ignore_the_environment(monkeypatch):
    monkeypatch.setenv("FOGLINE_REDIS_URL", "redis://production")
    assert Settings().redis_url is None


SECRET = "whsec_" + "A" * 43 + "="


def test_a_webhook_takes_its_parts_from_the_file_other_files_and_variables(tmp_path, monkeypatch):
    (folder := tmp_path / "etc").mkdir()
    (folder / "url").write_text("https://127.0.0.1/t0ken\n")
    (folder / "site.toml").write_text("[webhooks.road_signs]\nurl_file = 'url'\nformat = 'cap'")
    monkeypatch.setenv("FOGLINE_WEBHOOKS__ROAD_SIGNS__SECRET", SECRET)
    settings = load_settings(folder / "site.toml")
    webhook = settings.webhooks["road_signs"]
    assert webhook.url.get_secret_value() == "https://127.0.0.1/t0ken"
    assert (webhook.format, webhook.keys) == ("cap", [bytes(32)])
    assert not any(secret in repr(settings) for secret in ("t0ken", "AAAA"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[webhooks.a]\nurl = 'http://127.0.0.1/hunter2'", "webhooks.a.secret: Field required"),
        ("[webhooks.a]\nurl = 'http://127.0.0.1/'\nsecret = 'hunter2'", "secret: .*openssl rand"),
        ("[webhooks.a]\nurl = 'http://127.0.0.1/'\nsecret = 'whsec_hunter2'", "24 to 64 bytes"),
        (f"[webhooks.a]\nurl = 'hunter2'\nsecret = '{SECRET}'", "url: .* must start with http"),
        (f"[webhooks.a]\nurl = 'http://127.0.0.1:hunter2/'\nsecret = '{SECRET}'", "no valid host and port"),
        ("[[webhooks]]\nurl = 'http://127.0.0.1/hunter2'", "webhooks: .* dictionary"),
        ("cap.sender = 'road authority'", "cap.sender: "),
        ("cap.severities.amber = 'Minor'", "no alert step has the severity 'amber'"),
        ("public_url = 'https://u:hunter2@127.0.0.1'", "public_url: .* cannot hold a login"),
    ],
)
def test_a_bad_output_setting_is_named_without_its_value(config, text, message):
    config.write_text(text)
    with pytest.raises(SettingsError, match=message) as error:
        load_settings()
    assert "hunter2" not in str(error.value)
