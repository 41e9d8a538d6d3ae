"""Snapshot cameras that are zoomed, against the whole service and the shipped networks."""

from itertools import count

from fogline_models.frame import Frame
from tests.support import clips
from tests.support.service import Serve, write_inventory
from tests.support.waiting import eventually
from tests.support.web import Reply

NEAR, FAR = (slice(180, 272), slice(160, 320)), (slice(50, 110), slice(190, 296))
CAMERAS = {"fog-down": (150, NEAR), "clear-down": (clips.CLEAR_M, NEAR), "fog-far": (300, FAR)}


def test_a_zoom_neither_ends_raises_nor_worsens_an_alert_even_across_a_restart(tmp_path, web):
    seeds, zoomed = count(), False

    def camera(visibility_m, part):
        def answer(_):
            pixels = clips.road(visibility_m)[part].copy() if zoomed else clips.road(visibility_m)
            return Reply(
                Frame.from_rgb(clips.noisy(Frame.from_rgb(pixels).rgb(480, 272), next(seeds))).jpeg(480)
            )

        return answer

    web.routes |= {f"/{name}": camera(*each) for name, each in CAMERAS.items()}
    inventory = write_inventory(tmp_path, {name: web.url(f"/{name}") for name in CAMERAS})
    settings = {"interval_s": 0.3, "lease_s": 2, "alerts__raise_after_s": 0.5, "alerts__clear_after_s": 0.5}

    def limits(service):
        return {each["camera"]: (each["below_m"], each["confirmed"]) for each in service.get("/v1/alerts")}

    def held_for_a_while(service):
        times = set()

        def has_been_read_often():
            cameras = service.get("/v1/cameras")
            if all(each["reading"] and each["view"] == "moved" for each in cameras):
                times.add(cameras[0]["reading"]["time"])
            return len(times) > 8

        eventually(has_been_read_often)
        return limits(service)

    with Serve(tmp_path, "--cameras", inventory, **settings) as service:
        eventually(lambda: len(limits(service)) == 2)
        held = {name: (below_m, False) for name, (below_m, _) in limits(service).items()}
        zoomed = True
        assert held_for_a_while(service) == held
    with Serve(tmp_path, "--cameras", inventory, **settings) as service:
        assert held_for_a_while(service) == held
        zoomed = False
        eventually(lambda: [confirmed for _, confirmed in limits(service).values()] == [True, True])
