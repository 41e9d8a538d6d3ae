"""The pages behind a proxy that serves fogline under a sub-path."""

from playwright.sync_api import sync_playwright

from tests.support.servers import program
from tests.support.service import Serve
from tests.support.web import Reply


def test_the_api_reference_sends_its_requests_to_the_sub_path(tmp_path, web):
    with Serve(tmp_path, "--workers", 0) as serve, sync_playwright() as playwright:

        def forward(path):
            answer = serve.api.get(path)
            return Reply(answer.content, answer.status_code, {"Content-Type": answer.headers["Content-Type"]})

        files = ["/swagger/swagger-ui.css", "/swagger/swagger-ui-bundle.js", "/console/reference.js"]
        for path in [*files, "/console/api.js", "/docs", "/openapi.json", "/healthz"]:
            web.routes[f"/roads/fog{path}"] = lambda _, path=path: forward(path)

        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.set_default_timeout(90_000)
        page.goto(web.url("/roads/fog/docs"))
        page.locator(".opblock-summary-path[data-path='/healthz']").click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response("**/healthz") as asked:
            page.get_by_role("button", name="Execute").click()
        assert (asked.value.url, asked.value.status) == (web.url("/roads/fog/healthz"), 200)
