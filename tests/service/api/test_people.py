"""Accounts, roles, sessions and single sign-on, against the real API, Redis and database."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from fogline.alerts.policy import AlertPolicy
from fogline.cli import app
from fogline.config.settings import load_settings
from fogline.runtime.errors import SettingsError
from tests.support.people import PASSWORD, TESTER, add_users, sign_in, signed_in, visitor
from tests.support.staging import stage
from tests.support.waiting import eventually

POLICY = AlertPolicy(raise_after_s=0)
PROXY = "127.0.0.9"
KEY = {"Authorization": "Bearer admin-key"}


@pytest.fixture(scope="module")
def api(serve, tmp_path_factory):
    keys = {"api_key": "admin-key", "read_key": "read-key"}
    proxy = {"trusted_proxies": [PROXY], "user_header": "Remote-User"}
    with serve(data_dir=tmp_path_factory.mktemp("data"), alerts=POLICY, **keys, **proxy) as client:
        add_users(client, vi="viewer", Olga="operator", ada="admin")
        client.headers.update(KEY)
        yield client


@pytest.fixture(autouse=True)
def no_guesses(redis_server):
    for key in redis_server.client.keys("fogline:guesses:*"):
        redis_server.client.delete(key)


def raise_alert(api, camera):
    api.post("/v1/cameras", json={"id": camera, "url": "rtsp://camera.example/a"}).raise_for_status()
    stage(api.service.store, POLICY, camera, 80, b"jpeg")
    return f"/v1/alerts/{api.get(f'/v1/cameras/{camera}').json()['alert']['id']}"


def who(client, **options):
    answer = client.get("/console/overview", **options)
    return tuple(answer.json()["caller"].values()) if answer.is_success else answer.status_code


def test_each_role_may_make_exactly_its_own_changes(api):
    paths = api.get("/openapi.json").json()["paths"]
    changes = {f"{method} {path}" for path in paths for method in paths[path] if method != "get"}

    def allowed(client):
        requests = {each: re.sub(r"\{.*?\}", "none", each).split() for each in changes}
        return {each for each in changes if client.request(*requests[each]).status_code not in (401, 403)}

    assert allowed(visitor(api)) == set()
    assert allowed(signed_in(api, "vi")) == {"post /v1/grade"}
    assert allowed(signed_in(api, "olga")) == {
        *("post /v1/grade", "post /v1/alerts", "post /v1/corrections"),
        *("post /v1/alerts/{alert_id}/acknowledge", "post /v1/alerts/{alert_id}/clear"),
    }
    assert allowed(signed_in(api, "ada")) == changes


def test_nobody_can_sign_as_someone_else_and_a_keys_name_is_only_a_claim(api):
    path = f"{raise_alert(api, 'k1')}/acknowledge"
    signed_in(api, "OLGA").post(path, json={"by": "The Minister"}).raise_for_status()
    alert = api.post(path, json={"by": "Olga", "note": "signs set"}).json()
    words = [(each["by"], each["via"]) for each in (alert["acknowledged"], *alert["notes"])]
    assert words == [("Olga", "password"), ("Olga", "key")]
    rows = api.get("/v1/audit", params={"target": alert["id"]}).json()
    assert [(row["who"], row["claimed"]) for row in rows] == [("the admin key", "Olga"), ("Olga", None)]


def test_strangers_are_sent_to_sign_in_and_keys_work_as_before(api):
    stranger = visitor(api)
    assert stranger.get("/").headers["location"] == "sign-in"
    assert stranger.get("/sign-in").status_code == stranger.get("/console/sign-in.js").status_code == 200
    assert who(stranger) == stranger.get("/v1/cameras/k1.js").status_code == 401
    for path in ("/v1/alerts", "/?key"):
        assert stranger.get(path).headers["www-authenticate"].startswith("Basic")
    assert who(stranger, auth=("Olga", PASSWORD)) == 401
    assert who(stranger, auth=("Olga", "admin-key")) == ("the admin key", "admin", "key")
    assert who(stranger, headers={"X-API-Key": "read-key"}) == ("the read key", "viewer", "key")
    assert who(signed_in(api, "vi"), headers=KEY) == ("vi", "viewer", "password")


def test_a_session_is_of_no_use_to_another_site_nor_after_signing_out(api, redis_server):
    client, other_site = visitor(api), {"Origin": "https://other.example"}
    cookies = sign_in(client, "ada").headers.get_list("set-cookie")
    assert all("HttpOnly" in each and "SameSite=lax" in each and "Secure" not in each for each in cookies)
    token = client.cookies["fogline-session"]
    assert not redis_server.client.keys(f"*{token}*")
    for path in ("/v1/cameras", "/sign-in", "/sign-out"):
        assert client.post(path, json={}, headers=other_site).status_code == 403
    client.post("/sign-out").raise_for_status()
    assert who(client) == who(visitor(api, cookies={"fogline-session": token})) == 401
    over_tls = visitor(api, PROXY, headers={"X-Forwarded-Proto": "https"})
    assert all("Secure" in each for each in sign_in(over_tls, "ada").headers.get_list("set-cookie"))


def test_a_session_outlasts_an_outage_of_redis_and_its_page_loads_meanwhile(api, redis_server):
    client = signed_in(api, "vi")
    redis_server.kill()
    try:
        assert (who(client), client.get("/").status_code) == (503, 200)
    finally:
        redis_server.start()
    assert eventually(lambda: (found := who(client)) != 503 and found) == ("vi", "viewer", "password")


@pytest.mark.parametrize("text", [r"\ud800", r"\u0000", "x" * 2000], ids=["surrogate", "nul", "long"])
def test_odd_text_at_the_sign_in_page_is_refused(api, text):
    for body in (f'{{"name": "{text}", "password": "x"}}', f'{{"name": "vi", "password": "{text}"}}'):
        answer = visitor(api).post("/sign-in", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code in (401, 422)


def test_a_session_in_use_is_renewed(api, redis_server):
    before = set(redis_server.client.keys("fogline:session:*"))
    client = signed_in(api, "vi")
    (key,) = set(redis_server.client.keys("fogline:session:*")) - before
    redis_server.client.expire(key, 600)
    assert (who(client)[0], round(redis_server.client.ttl(key) / 3600)) == ("vi", 12)


def test_guessing_is_stopped_but_locks_out_neither_a_known_browser_nor_another_address(api):
    desk = signed_in(api, "vi")
    desk.post("/sign-out")
    with ThreadPoolExecutor(8) as pool:
        guesses = pool.map(lambda n: sign_in(visitor(api), "olga", f"guess {n}").status_code, range(8))
    assert sorted(guesses) == [401] * 5 + [429] * 3
    refused = sign_in(visitor(api, headers={"X-Forwarded-For": "192.0.2.1"}), "OLGA")
    assert (refused.status_code, 60 < int(refused.headers["retry-after"]) <= 900) == (429, True)
    assert sign_in(visitor(api, "127.0.0.2"), "olga").status_code == 204
    for number in range(95):
        many = visitor(api, PROXY, headers={"X-Forwarded-For": f"2001:db8:{number // 5}::{number}"})
        assert sign_in(many, "olga", "guess").status_code == 401
    assert sign_in(visitor(api, "127.0.0.3"), "olga").status_code == 429
    assert [sign_in(desk, "olga").status_code for _ in range(12)] == [204] * 12
    assert [sign_in(desk, "olga", "guess").status_code for _ in range(11)] == [401] * 10 + [429]


def test_a_password_typed_as_a_name_is_not_recorded(api):
    unknown, wrong = sign_in(visitor(api), PASSWORD, "x"), sign_in(visitor(api), "vi", "x")
    assert (unknown.status_code, unknown.json()) == (401, wrong.json())
    trail = api.get("/v1/audit?action=session.refused&limit=2")
    assert [row["target"] for row in trail.json()] == ["vi", None]
    assert PASSWORD not in trail.text


def test_only_a_trusted_proxy_can_name_the_user(api):
    proxy, header = visitor(api, PROXY), {"Remote-User": "olga", "X-Forwarded-For": "192.0.2.7"}
    assert who(proxy, headers=header) == who(proxy, headers=header) == ("Olga", "operator", "proxy")
    rows = api.get("/v1/audit?action=session.sign_in").json()
    assert [row["address"] for row in rows if row["via"] == "proxy"] == ["192.0.2.7"]
    assert who(visitor(api), headers=header | {"X-Forwarded-For": PROXY}) == who(proxy) == 401
    assert who(proxy, headers=[("Remote-User", "ada"), ("Remote-User", "vi")]) == 403
    assert "Zoë has no account" in proxy.get("/", headers={"Remote-User": "Zoë".encode()}).json()["detail"]


@pytest.mark.parametrize(
    "settings",
    [{"user_header": "Remote-User"}, {"trusted_proxies": ["0.0.0.0/0"]}, {"proxy_role": "viewer"}],
)
def test_single_sign_on_that_would_trust_anyone_or_no_one_is_refused(settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        load_settings(**settings)


def test_a_new_role_ends_sessions_and_their_event_streams(api):
    add_users(api, tom="operator")
    client = signed_in(api, "tom")
    with client.stream("GET", "/v1/events") as stream, ThreadPoolExecutor(1) as pool:
        reading = pool.submit(stream.read)
        api.service.archive.people.set_role("tom", "viewer", TESTER, None)
        eventually(lambda: who(client) == 401)
        raise_alert(api, "k2")
        eventually(lambda: stage(api.service.store, POLICY, "k2", 80, b"jpeg") or reading.done())
        reading.result()
    assert who(signed_in(api, "tom")) == ("tom", "viewer", "password")


def test_a_first_run_is_open_until_the_command_adds_a_user(serve, tmp_path):
    def user(*words, typed=None):
        return CliRunner().invoke(app, ["user", *words, "--data-dir", str(tmp_path)], input=typed)

    with serve(data_dir=tmp_path) as api:
        assert who(api) == ("someone on this machine", "admin", "loopback")
        assert "10 to 1,000" in str(user("add", "Zoë", "--role", "admin", typed="short\n").exception)
        assert user("add", "Zoë", "--role", "admin", typed="\ufeffcafé au lait \r\n").exit_code == 0
        eventually(lambda: who(api) == 401)
        assert "already" in str(user("add", "ZOË", "--role", "viewer", "--no-password").exception)
        sign_in(api, "zoe\u0308", "cafe\u0301 au lait ").raise_for_status()
        assert api.service.archive.people.get("Zoë").password_hash.startswith("$argon2id$v=19$m=65536")
        assert user("list").stdout.split()[:2] == ["Zoë", "admin"]
        assert user("password", "zoë", "--reason", "it was shared", typed=PASSWORD).exit_code == 0
        eventually(lambda: who(api) == 401)
        assert "no user named Zoe" in str(user("role", "Zoe", "viewer").exception)
        assert "No account is left" in user("remove", "Zoë").stdout
        eventually(lambda: who(api) != 401)
        rows = api.get("/v1/audit?action=user").json()
    assert [(row["action"], row["via"], row["why"]) for row in rows] == [
        ("user.remove", "command", None),
        ("user.password", "command", "it was shared"),
        ("user.add", "command", None),
    ]


def test_an_account_is_enough_beyond_loopback_and_removing_it_opens_nothing(serve, tmp_path):
    add = ["user", "add", "ada", "--role", "admin", "--no-password", "--data-dir", str(tmp_path)]
    assert CliRunner().invoke(app, add).exit_code == 0
    with serve(data_dir=tmp_path, host="0.0.0.0") as api:
        api.base_url = api.base_url.copy_with(host="127.0.0.1")
        assert sign_in(api, "ada", "").status_code == 401
        api.service.archive.people.remove("ada", TESTER, None)
        api.service.accounts.reread()
        assert who(api) == 401


def test_the_proxys_role_is_for_those_with_no_account(serve, tmp_path):
    settings = {"trusted_proxies": [PROXY], "user_header": "Remote-User", "proxy_role": "viewer"}
    with serve(data_dir=tmp_path, **settings) as api:
        assert who(visitor(api, PROXY), headers={"Remote-User": "kim"}) == ("kim", "viewer", "proxy")
        assert who(api) == 401
