"""Where Amazon's and Huawei's stores differ from MinIO, on a mock."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from s3fs import S3FileSystem

from store.content.files import Files
from store.errors import ArtifactsUnavailable
from tests.support.servers import S3

NAME = "ab" * 32


class Bucket(BaseHTTPRequestHandler):
    """Its caller may not list it, so a missing key is forbidden. It refuses the newer checksums."""

    protocol_version = "HTTP/1.1"

    def handle_expect_100(self):
        return self.server.fault == "is silent" or super().handle_expect_100()

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if any("checksum" in name.lower() or "trailer" in name.lower() for name in self.headers):
            return self.answer(400)
        self.server.objects[self.path] = body
        return self.answer(200)

    def do_GET(self):
        self.server.reads += 1
        if self.server.fault == "hangs up":
            self.close_connection = True
            return None
        if self.server.fault == "forbids reading" or self.path not in self.server.objects:
            return self.answer(403)
        return self.answer(200, self.server.objects[self.path])

    do_HEAD = do_GET

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"0"')
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)


@pytest.fixture
def bucket(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.objects, server.reads, server.fault = {}, 0, None
        for name, value in S3.client_environment(server.server_port, "secret").items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        S3FileSystem.clear_instance_cache()  # each keeps the address that it started with
        yield server
        S3FileSystem.clear_instance_cache()
        server.shutdown()


def test_the_rights_to_put_and_get_are_enough(bucket):
    files = Files("s3://bucket/prefix")
    files.check()
    assert files.size(NAME) is None
    with pytest.raises(FileNotFoundError, match="a stored file is missing"):
        list(files.chunks(NAME))
    assert files.write(NAME, io.BytesIO(b"kept"), 4) == files.size(NAME)
    assert b"".join(files.chunks(NAME)) == b"kept"


def test_a_bucket_that_cannot_be_read_is_not_ready_and_has_lost_nothing(bucket):
    files, bucket.fault = Files("s3://bucket/prefix"), "forbids reading"
    for use in (files.check, lambda: list(files.chunks(NAME))):
        with pytest.raises(ArtifactsUnavailable):
            use()


def test_retries_do_not_multiply(bucket):
    bucket.fault = "hangs up"
    with pytest.raises(ArtifactsUnavailable):
        Files("s3://bucket/prefix").size(NAME)
    assert bucket.reads <= 4  # two attempts, for each of which aiohttp may connect twice


def test_an_upload_that_is_never_answered_is_given_up(bucket, monkeypatch):
    monkeypatch.setattr("store.content.files._UPLOAD_SECONDS", 0.1)
    bucket.fault = "is silent"
    with pytest.raises(ArtifactsUnavailable):
        Files("s3://bucket/prefix").check()
