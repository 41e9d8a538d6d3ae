"""Dispatchers between a real Redis and real receivers. Signatures are checked by the reference library."""

import asyncio
import base64
import itertools
import json
import threading
from contextlib import aclosing, contextmanager
from functools import partial

import pytest
import standardwebhooks

from fogline.cameras.camera import Camera
from fogline.config.settings import Settings
from fogline.outputs.delivery import dispatcher
from fogline.outputs.delivery.webhooks import WebhookSender
from tests.support.events import raised
from tests.support.receiver import Receiver
from tests.support.servers import free_port
from tests.support.waiting import eventually
from tests.support.web import Reply

SECRET, OLD_SECRET = ("whsec_" + base64.b64encode(bytes([byte]) * 32).decode() for byte in (1, 255))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(dispatcher, "_FIRST_RETRY_S", 0.02)
    monkeypatch.setattr(dispatcher, "_LONGEST_RETRY_S", 0.1)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def sending_to(store):
    @contextmanager
    def start(url, name="signs", **options):
        webhooks = {name: {"url": url, "secret": SECRET} | options}
        stop = threading.Event()
        store.deliveries.enrol(name)
        open_sender = partial(WebhookSender, name, Settings(webhooks=webhooks), store.history)
        worker = dispatcher.Dispatcher(name, open_sender, store, stop, 2, options.get("give_up_after_s"))
        thread = threading.Thread(target=worker.run)
        thread.start()
        try:
            yield
            assert thread.is_alive()
        finally:
            stop.set()
            thread.join()

    return start


@pytest.fixture
def publish(store, redis_server):
    def add(*cameras):
        events = [raised(camera) for camera in cameras]
        for event in events:
            store.history.add_event(redis_server.client, event)
        return events

    return add


def cameras(receiver):
    return [json.loads(post.body)["data"]["camera"] for post in receiver.posts]


def settled(store, name="signs"):
    return eventually(lambda: store.deliveries.delay_s(name) == 0, every_s=0.02)


def attempt(url, **options):
    async def once():
        settings = Settings(webhooks={"signs": {"url": url, "secret": SECRET} | options})
        async with aclosing(WebhookSender("signs", settings, history=None)) as sender:
            return await sender.send_test()

    return asyncio.run(once())


def test_a_new_webhook_gets_each_later_event_signed_with_every_secret(store, receiver, sending_to, publish):
    store.registry.add(Camera(id="雾", url="rtsp://u:hunter2@127.0.0.1/a", route="G42", km=118))
    store.registry.add(Camera(id="demo", url="rtsp://127.0.0.1/a", simulated=True))
    publish("before")
    url = receiver.url.replace("://", "://user:p@ss#@")
    with sending_to(url, secret=f"{SECRET} {OLD_SECRET}"):
        event, _ = publish("雾", "demo")
        eventually(lambda: len(receiver.posts) == 2)
    real, simulated = receiver.posts
    for secret in (SECRET, OLD_SECRET):
        message = standardwebhooks.Webhook(secret).verify(*real)
    place = {"name": None, "route": "G42", "km": 118, "latitude": None, "longitude": None}
    as_published = json.loads(event.model_dump_json())
    assert message == {
        "type": "alert.raised",
        "timestamp": as_published["time"],
        "data": as_published | {"place": place, "simulated": False},
    }
    assert real.headers["Authorization"] == "Basic " + base64.b64encode(b"user:p@ss#").decode()
    assert json.loads(simulated.body)["data"]["simulated"] is True
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(SECRET).verify(real.body.replace(b"orange", b"yellow"), real.headers)


def test_a_failed_event_is_sent_again_under_its_id_before_any_later_one(store, receiver, sending_to, publish):
    statuses = iter([500, 400, 302])
    receiver.answer = lambda _: Reply(status=next(statuses, 200), headers={"Location": "/elsewhere"})
    with sending_to(receiver.url):
        publish("a", "b", "c")
        eventually(lambda: "c" in cameras(receiver) and settled(store))
    assert cameras(receiver) == ["a", "a", "a", "a", "b", "c"]
    assert len({post.headers["webhook-id"] for post in receiver.posts}) == 3
    assert store.fleet.counts() == {"webhook:signs:failed": 3, "webhook:signs:delivered": 3}


@pytest.mark.parametrize("status", [400, 409, 413, 415, 422])
def test_an_event_refused_for_good_is_set_aside_and_later_ones_go_on(
    store, receiver, sending_to, publish, status
):
    refusal = Reply(status=status, headers={"Retry-After": "300"})
    receiver.answer = lambda post: refusal if b"odd one" in post.body else Reply()
    with sending_to(receiver.url):
        odd, _ = publish("odd one", "b")
        eventually(lambda: "b" in cameras(receiver) and settled(store), every_s=0.02)
    assert cameras(receiver) == ["odd one", "odd one", "b"]
    (refused,) = store.deliveries.refused("signs", 10)
    assert (json.loads(refused.data)["id"], refused.cause) == (odd.id, f"it answers {status}")


@pytest.mark.parametrize("status", [401, 403, 404, 408, 429, 500])
def test_a_fault_of_the_receiver_is_no_refusal_of_the_event(receiver, status):
    receiver.answer = lambda _: Reply(status=status)
    assert not attempt(receiver.url).is_refusal


def test_events_outlast_a_dead_receiver_a_restart_and_a_crash_of_redis(
    store, redis_server, sending_to, publish, caplog
):
    port = free_port()
    url = f"http://127.0.0.1:{port}/t0ken"
    with sending_to(url):
        publish("a", "b")
        eventually(lambda: "webhook signs: it cannot be reached" in caplog.text)
    publish("c")
    assert store.deliveries.delay_s("signs") > 0
    with sending_to(url):
        redis_server.kill()
        redis_server.start()
        with Receiver(port) as receiver:
            eventually(lambda: "c" in cameras(receiver))
    assert [camera for camera, _ in itertools.groupby(cameras(receiver))] == ["a", "b", "c"]
    assert "t0ken" not in caplog.text


def test_a_receiver_that_hangs_holds_up_no_other(store, receiver, sending_to, publish):
    with Receiver() as stuck:
        stuck.answer = stuck.hang
        with sending_to(stuck.url, "stuck", timeout_s=120), sending_to(receiver.url):
            publish("a")
            eventually(lambda: stuck.posts)
            publish("b")
            eventually(lambda: cameras(receiver) == ["a", "b"])
            assert cameras(stuck) == ["a"]
            assert store.deliveries.delay_s("stuck") > 0


def test_of_several_apis_one_sends_and_carries_on_from_one_that_died(store, receiver, sending_to, publish):
    store.deliveries.enrol("signs")
    names = [str(number) for number in range(30)]
    publish(*names)
    assert store.deliveries.hold("signs", "dies", lease_s=0.5)
    assert store.deliveries.oldest("signs")
    with sending_to(receiver.url), sending_to(receiver.url), sending_to(receiver.url):
        settled(store)
    assert cameras(receiver) == names


def test_an_api_that_loses_its_lease_stops_sending(store, redis_server, receiver, sending_to, publish):
    receiver.answer = lambda _: Reply(status=503)
    with sending_to(receiver.url):
        publish("a")
        eventually(lambda: receiver.posts)
        redis_server.client.set("fogline:webhook-lease:signs", "another")
        counts = []
        eventually(lambda: counts.append(len(receiver.posts)) or counts[-4:] == counts[-1:] * 4, timeout_s=20)
    assert redis_server.client.get("fogline:webhook-lease:signs") == "another"


def test_what_cannot_be_delivered_is_counted_and_passed(store, redis_server, receiver, sending_to, publish):
    store.deliveries.enrol("signs")
    publish("trimmed")
    store.deliveries.oldest("signs")
    redis_server.client.xtrim("fogline:alerts", 0, approximate=False)
    redis_server.client.xadd("fogline:alerts", {"data": "not an event"})
    publish("refused", "taken")
    receiver.answer = lambda post: Reply(status=500 if b"refused" in post.body else 200)
    with sending_to(receiver.url, give_up_after_s=0):
        eventually(lambda: "taken" in cameras(receiver) and settled(store))
    assert cameras(receiver) == ["refused", "taken"]
    assert store.fleet.counts() == {"webhook:signs:dropped": 3, "webhook:signs:delivered": 1}


@pytest.mark.parametrize(
    ("status", "retry_after", "wait_s"),
    [(429, "7", 7), (503, "86400", 300), (503, "soon", 0), (410, "", 300)],
)
def test_a_receiver_may_ask_for_a_pause_within_reason(receiver, status, retry_after, wait_s):
    receiver.answer = lambda _: Reply(status=status, headers={"Retry-After": retry_after})
    assert attempt(receiver.url) == (f"it answers {status}", wait_s, False)


@pytest.mark.parametrize("location", ["http://xn--/", "http://[", "//:x"])
def test_a_garbled_redirect_is_only_a_failure(receiver, location):
    receiver.answer = lambda _: Reply(status=307, headers={"Location": location})
    assert attempt(receiver.url) is not None
    assert len(receiver.posts) == 1


def test_no_answer_is_a_failure_and_an_endless_one_is_not(receiver):
    receiver.answer = lambda _: Reply(itertools.repeat(b"x" * 1000))
    assert attempt(receiver.url) is None
    receiver.answer = receiver.hang
    assert attempt(receiver.url, timeout_s=0.1).cause == "it does not answer in time"
