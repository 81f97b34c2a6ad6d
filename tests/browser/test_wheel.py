"""The app as installed from its wheel."""

import subprocess
import sys
import zipfile

from devtools.launch import PROJECT_ROOT, run_server
from logreg_core.pipeline import read_sample_bytes


def test_installed_wheel_opens_a_file_from_any_directory(open_app, tmp_path):
    build_command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build_command, cwd=PROJECT_ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    site_packages, working_directory = tmp_path / "site", tmp_path / "elsewhere"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site_packages)
    assert [path.name for path in site_packages.iterdir() if "-info" not in path.name] == [
        "logreg_core"
    ]

    working_directory.mkdir()
    (working_directory / "votes.csv").write_bytes(read_sample_bytes("election"))
    command = [sys.executable, "-m", "logreg_core", "votes.csv"]
    with run_server(
        command, working_directory, environment={"PYTHONPATH": str(site_packages)}
    ) as server:
        app = open_app(server.url)
        app.expect_text("votes.csv")
        assert sum(app.get_counts().values()) == 236
        assert (
            app.select_option("Data", "Iris").go_to_page("Lessons").locate_panel("boundary").count()
            == 2
        )
