import io
import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from fogline.cli import app
from fogline_training.synthetic.road_view import RoadView
from tests.support.web import Reply, WebServer


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture = io.BytesIO()
    Image.fromarray(RoadView(0, 320, 180).render(0, 5000)).save(picture, "JPEG")
    with WebServer() as server:
        server.routes["/a"] = Reply(picture.getvalue())
        (tmp_path / "list.csv").write_text(
            "Tag,URL,password,headers,paused,Notes\n"
            f"a,{server.url('/a?channel=2&pwd=hunter2')},hunter2,X-Key: hunter2,,new\n"
            f"b,{server.url('/b').replace('//', '//cam:hunter2@')},,,,\n"
            f"c,{server.url('/c')},,,,\n"
            f"d,{server.url('/d')},,,yes,\n"
        )
        yield server


def cameras(*options):
    return CliRunner().invoke(app, ["cameras", "list.csv", "--column", "id=Tag", *options])


def test_it_shows_what_would_load_with_no_secret_and_contacts_no_camera(web):
    table, lines = cameras(), cameras("--json")
    assert [line.split()[0] for line in table.stdout.splitlines()] == ["id", "a", "b", "c", "d"]
    assert "id: Tag" in table.stderr
    assert "unused: Notes" in table.stderr
    first, second, *_ = map(json.loads, lines.stdout.splitlines())
    assert (first["id"], first["url"], second["url"]) == ("a", web.url("/a?channel=2&pwd=***"), web.url("/b"))
    assert "hunter2" not in table.output + lines.output
    assert (table.exit_code, lines.exit_code, web.requests) == (0, 0, [])


def test_a_row_left_out_fails_the_command(web, tmp_path):
    with (tmp_path / "list.csv").open("a") as file:
        file.write("e,\n")
    result = cameras()
    assert (result.exit_code, "line 6: it has no URL" in result.stderr) == (1, True)


def test_probing_sums_up_what_is_wrong(web):
    result = cameras("--probe", "--json")
    states = [each.get("state") for each in map(json.loads, result.stdout.splitlines())]
    assert (states, result.exit_code) == (["online", "offline", "offline", None], 1)
    [line] = [line for line in result.stderr.splitlines() if line.startswith("2 offline")]
    assert "404" in line
    assert line.endswith("(b, c)")
