"""Downloads, from a server of the test's own on 127.0.0.1."""

import hashlib
import shutil
import socket
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets import catalogue
from hmmface_cli.datasets.catalogue import DATABASES, MODELS, Database, File, Source
from hmmface_cli.datasets.fetching import fetch
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io import downloads
from tests.datasets.making import noise, pgm, write_files


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files.get("/" + self.path.rpartition("/")[2])
        if self.path.startswith("/flaky") and len(self.server.asked) == 1:
            return self.send_error(503)
        if self.path.startswith("/slow"):
            time.sleep(0.1)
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
        for name in MODELS:
            monkeypatch.setitem(MODELS, name, MODELS[name]._replace(urls=()))
        monkeypatch.setattr(catalogue, "cache_folder", lambda name: tmp_path / "cache" / name)
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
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
    assert (server.asked[0], server.asked[-1]) == (path, "/all")


@pytest.mark.parametrize("path", ["/flaky/good", "/slow/good"])
def test_a_server_that_fails_once_or_is_slow_still_serves(server, path, monkeypatch):
    # A hundredth of the real waits, for a server that takes a hundredth of ten seconds.
    connect, read = downloads.TIMEOUT_SECONDS
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", (connect, read / 100))
    offer(server, Source(server.url + path, server.sha256))
    assert load_dataset("orl").digest == server.digest


def test_a_download_past_the_limit_is_refused(server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 100)
    offer(server, Source(f"{server.url}/good", server.sha256))
    with pytest.raises(InputError, match="larger than the limit"):
        load_dataset("orl")


def test_a_model_comes_from_a_folder_the_cache_or_a_mirror(server, hmmface, tmp_path, monkeypatch):
    MODELS["yunet"] = File("a.onnx", server.sha256, (f"{server.url}/page", f"{server.url}/good"))
    cached = tmp_path / "cache/yunet/a.onnx"
    assert hmmface("data", "fetch", "yunet") == (0, f"yunet: {cached}\n", "")
    cached.write_bytes(b"damaged")
    assert fetch("yunet").read_bytes() == server.files["/good"]
    monkeypatch.setenv("HMMFACE_OFFLINE", "1")
    assert fetch("yunet") == cached
    monkeypatch.setenv("HMMFACE_DATA", str(tmp_path / "own"))
    write_files(tmp_path / "own", {"yunet/a.onnx": server.files["/good"]})
    assert fetch("yunet") == tmp_path / "own/yunet/a.onnx"
    write_files(tmp_path / "own", {"yunet/a.onnx": b"a pointer to the file"})
    with pytest.raises(InputError, match=r"a\.onnx: wrong checksum"):
        fetch("yunet")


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
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.05)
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
