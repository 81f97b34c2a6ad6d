"""Escaping of user text, session isolation, and the server's network exposure."""

import socket

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from logreg_core.pipeline import read_sample_bytes

MARKUP_NAMES = ["![](x)", "<b>a</b>", "$x$", "%{y}", ":smile: a -> b"]
MARKUP_LABELS = ["<=50K", "<i>*rich*</i>"]


def make_markup_csv():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, len(MARKUP_NAMES))).round(3), columns=MARKUP_NAMES)
    is_positive = frame.sum(axis=1) + rng.normal(size=200) > 1
    frame["<img src=y>"] = np.where(is_positive, MARKUP_LABELS[1], MARKUP_LABELS[0])
    return frame.to_csv(index=False).encode()


def test_user_text_is_escaped_on_every_page_and_in_the_report(open_app, tmp_path):
    app = open_app().upload_file("<u>f.csv", make_markup_csv())

    def assert_literal_text(container, texts):
        displayed = container.evaluate("(node) => node.textContent").replace("\u2060", "")
        assert [text for text in texts if text not in displayed] == []
        assert container.locator("img:not(.stLogo), b, i, u, em, .katex").count() == 0

    assert_literal_text(app.sidebar, MARKUP_NAMES)
    assert_literal_text(app.locate_panel("matrix"), MARKUP_LABELS)
    assert_literal_text(app.main, ["<u>f.csv", *MARKUP_LABELS])
    assert_literal_text(app.go_to_page("Data").main, ["<img src=y>"])
    assert_literal_text(
        app.select_view("Ranking").locate_panel("ranking").locator(".lab-plot"), MARKUP_NAMES
    )
    assert_literal_text(app.select_view("Distributions").main, [*MARKUP_NAMES, *MARKUP_LABELS])
    assert_literal_text(app.go_to_page("Training").locate_panel("weights"), MARKUP_NAMES)
    assert_literal_text(app.go_to_page("Model").main, MARKUP_NAMES)
    app.select_view("Try one case")
    labels = app.main.get_by_test_id("stWidgetLabel").all_text_contents()
    assert set(MARKUP_NAMES) <= {label.replace("\u2060", "") for label in labels}

    report_path = tmp_path / "report.html"
    report_path.write_bytes(app.click("Export").download_file("Report"))
    report = open_app(report_path.as_uri())
    assert_literal_text(report.page.locator("main"), [*MARKUP_NAMES, *MARKUP_LABELS])
    assert not [url for url in app.request_urls + report.request_urls if url.endswith(("/x", "/y"))]


def test_sessions_cannot_see_each_others_data(open_app):
    first, second = open_app("/data"), open_app("/data")
    first.upload_file("same.csv", read_sample_bytes("iris"))
    second.upload_file("same.csv", read_sample_bytes("election"))
    for app, own_text, other_text in (first, "sepal", "Clinton"), (second, "Clinton", "sepal"):
        app.go_to_page("Model").expect_text(own_text)
        assert other_text not in app.page.locator("body").inner_text()
    third = open_app(first.page.url)
    third.expect_text("upload that file")
    expect(third.main).not_to_contain_text("sepal")


def test_server_listens_only_on_loopback(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    addresses = {
        connection.laddr.ip for connection in sockets if connection.type == socket.SOCK_STREAM
    }
    assert addresses
    assert addresses <= {"127.0.0.1", "::1"}


def test_websocket_with_a_foreign_host_name_is_rejected(server):
    port = int(server.url.rsplit(":", 1)[1])

    def connect_as_host(host):
        with socket.create_connection(("localhost", port)) as loopback_socket:
            url = f"ws://{host}:{port}/_stcore/stream"
            with connect(url, sock=loopback_socket, origin=f"http://{host}:{port}"):
                return True

    assert connect_as_host("localhost")
    with pytest.raises(InvalidStatus):
        connect_as_host("elsewhere.invalid")
