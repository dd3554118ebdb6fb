"""Downloads, from a server of the test's own on 127.0.0.1."""

import hashlib
import shutil
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets import catalogue, downloads
from hmmface_cli.datasets.catalogue import DATABASES, Database, Source
from hmmface_cli.datasets.loading import load_dataset
from tests.datasets.making import noise, pgm, write_files


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files.get(self.path.removeprefix("/cut"))
        if content is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return self.wfile.write(content[:-9] if self.path.startswith("/cut") else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """It stands in for every source of a database called orl; the cache is empty."""
    faces = write_files(tmp_path / "site/repository/faces", ["a/1.pgm", "a/2.pgm", "b/1.pgm"])
    write_files(faces.parent, {"other/1.pgm": pgm(noise(9))})
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.digest = [], load_dataset(faces).digest
        server.files = {
            "/good": Path(shutil.make_archive(tmp_path / "a", "zip", faces)).read_bytes(),
            "/all": Path(
                shutil.make_archive(tmp_path / "a", "gztar", tmp_path / "site")
            ).read_bytes(),
            "/page": b"<html>This site has moved</html>",
        }
        server.sha256 = hashlib.sha256(server.files["/good"]).hexdigest()
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name in DATABASES:
            monkeypatch.setitem(DATABASES, name, DATABASES[name]._replace(sources=()))
        for module in (catalogue, downloads):
            monkeypatch.setattr(module, "cache_folder", lambda name: tmp_path / "cache" / name)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HMMFACE_DATA", raising=False)
        monkeypatch.delenv("HMMFACE_OFFLINE")
        Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


def offer(server, *sources):
    DATABASES["orl"] = Database("Test", 2, 3, sources, server.digest)


def test_a_download_happens_once_and_shows_progress(server):
    offer(server, Source(f"{server.url}/good", server.sha256))
    steps, size = [], len(server.files["/good"])
    assert load_dataset("orl", progress=lambda *step: steps.append(step)).digest == server.digest
    assert (size, size) in steps
    assert load_dataset("orl").digest == server.digest
    assert server.asked == ["/good"]


@pytest.mark.parametrize("checksum", [True, False])
@pytest.mark.parametrize("path", ["/missing", "/page", "/cut/good", "/all"])
def test_the_mirror_replaces_a_bad_source(server, path, checksum):
    first = Source(server.url + path, server.sha256 if checksum else None)
    offer(server, first, Source(f"{server.url}/all", within="faces"))
    assert load_dataset("orl").digest == server.digest
    assert server.asked == [path, "/all"]


def test_a_mirror_that_divides_yale_gives_it_back_whole(server, tmp_path):
    names = ["subject01.happy.pgm", "subject01.sad.pgm", "subject02.sad.pgm"]
    server.digest = load_dataset(write_files(tmp_path / "whole", names)).digest
    folders = ["Training", "Testing", "Training"]
    write_files(tmp_path / "divided", list(map("{}/{}".format, folders, names)))
    archive = shutil.make_archive(tmp_path / "b", "zip", tmp_path / "divided")
    server.files["/divided"] = Path(archive).read_bytes()
    offer(server, Source(f"{server.url}/divided", flatten=True))
    dataset = load_dataset("orl")
    assert (list(dataset.files), dataset.protocol) == (names, None)


def test_a_wrong_checksum_leaves_nothing_behind(server, tmp_path):
    offer(server, Source(f"{server.url}/good", "0" * 64))
    with pytest.raises(InputError, match="wrong checksum"):
        load_dataset("orl")
    assert not (tmp_path / "cache").exists()


def test_with_no_answer_the_error_says_what_to_do(server, hmmface, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        ports = (each.getsockname()[1] for each in (silent, refusing))
        offer(server, *(Source(f"http://127.0.0.1:{port}/a.zip") for port in ports))
        status, _, error = hmmface("data", "fetch", "orl")
    assert status == 2
    for words in ("no answer", "refused", str(tmp_path / "cache/orl"), "--db demo"):
        assert words in error


def test_offline_nothing_is_asked_and_a_copy_put_by_hand_is_used(server, tmp_path, monkeypatch):
    offer(server, Source(f"{server.url}/good", server.sha256))
    monkeypatch.setenv("HMMFACE_OFFLINE", "1")
    with pytest.raises(InputError, match="HMMFACE_OFFLINE"):
        load_dataset("orl")
    write_files(tmp_path / "cache/orl", {"att_faces.zip": server.files["/good"]})
    assert load_dataset("orl").digest == server.digest
    assert server.asked == []
