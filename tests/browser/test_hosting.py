"""The app under a URL prefix, behind a loopback nginx configured as in docs/hosting.md."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from devtools.launch import APP_COMMAND, PROJECT_ROOT, find_free_port, run_server, wait_for_port
from logreg_core.pipeline import read_sample_bytes


@contextmanager
def run_nginx(directory, app_url, strips_prefix):
    """Proxy `app_url` with nginx, keeping its files in `directory`; yield the public URL."""
    if not (
        executable := shutil.which("nginx", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    ):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx was not found")
    hosting_docs = (PROJECT_ROOT / "docs" / "hosting.md").read_text("utf-8")
    port, site_config = find_free_port(), hosting_docs.split("```nginx\n")[1].split("```")[0]
    site_config = re.sub(r":860\d", ":" + app_url.rsplit(":", 1)[1], site_config).replace(
        ":8680", f":{port}"
    )
    site_config = (
        site_config
        if strips_prefix
        else site_config.replace("proxy_pass http://lab/;", "proxy_pass http://lab;")
    )
    modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_directives = "".join(f"{module}_temp_path {directory}/{module};" for module in modules)
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {directory}/pid; events {{}}"
        f"http {{ access_log off; {temp_directives} {site_config} }}"
    )
    log_path = directory / "error.log"
    with subprocess.Popen([executable, "-c", directory / "nginx.conf", "-e", log_path]) as process:
        try:
            wait_for_port(port, process, log_path)
            yield f"http://localhost:{port}/class/lab"
        finally:
            process.terminate()


@pytest.mark.parametrize("strips_prefix", [True, False], ids=["prefix stripped", "baseUrlPath"])
def test_charts_sliders_uploads_and_links_work_under_a_url_prefix(
    open_app, tmp_path, strips_prefix
):
    command = [*APP_COMMAND, *["--server.baseUrlPath=class/lab"] * (not strips_prefix)]
    with run_server(command) as server, run_nginx(tmp_path, server.url, strips_prefix) as url:
        app = open_app(url + "/")
        initial_counts = app.get_counts()
        box = app.page.get_by_role("slider", name="Noise").bounding_box()
        app.page.mouse.move(box["x"] + box["width"] - 9, box["y"] + 12)
        app.page.mouse.down()
        expect(app.locate_metric("tp")).not_to_have_text(str(initial_counts["tp"]))
        app.release_mouse().go_to_page("Threshold")
        assert open_app(app.page.url).get_counts() == app.get_counts() != initial_counts

        app.upload_file("votes.csv", read_sample_bytes("election")).go_to_page(
            "Playground"
        ).expect_text("Dole")
        app.reload().expect_text("Dole")
        app.click("Share").expect_text(url)
        assert app.download_file("Save the experiment").startswith(b"{")
        assert all(
            request_url.startswith(url)
            for request_url in app.request_urls
            if request_url.startswith("http")
        )


def test_error_is_shown_when_board_scripts_return_404(open_app):
    app = open_app("/data", service_workers="block")
    app.context.route("**/lab/*/*.js", lambda route: route.fulfill(status=404))
    app.page.reload()
    app.expect_text("The charts could not be loaded")
