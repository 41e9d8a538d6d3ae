from concurrent.futures import ThreadPoolExecutor

from fogline.cameras.camera import Camera
from fogline.capture.probe import examine
from fogline_models.grader import Grader
from tests.support import clips
from tests.support.service import Fogline
from tests.support.web import Reply


def test_cameras_are_examined_side_by_side_each_with_its_own_findings(web):
    web.routes |= {
        "/fog": Reply(clips.road_jpeg(clips.FOG_M)),
        "/clear": Reply(clips.road_jpeg(clips.CLEAR_M)),
    }
    cameras, grader = (
        [Camera(id="k1", url=web.url(path)) for path in 3 * ["/fog", "/clear", "/none"]],
        Grader(),
    )
    with ThreadPoolExecutor(len(cameras)) as pool:
        found = list(pool.map(lambda camera: examine(camera, 600, grader, measure=False), cameras))
    assert [each.works for each in found] == 3 * [True, True, False]
    readings = [each.lines.get("reading") for each in found]
    assert readings == 3 * readings[:3]
    assert readings[0] != readings[1]
    assert "404" in found[2].lines["problem"]


def test_the_command_sends_headers_and_does_not_show_them(web, tmp_path):
    picture = Reply(clips.road_jpeg(clips.CLEAR_M))
    web.routes["/a.jpg"] = lambda headers: picture if headers["X-Key"] == "k3y:1" else Reply(status=403)
    with Fogline(
        tmp_path, "probe", web.url("/a.jpg"), "--header", "X-Key: k3y:1", "--interval", 0.5
    ) as probe:
        assert probe.process.wait(120) == 0
    assert "k3y" not in probe.output()
