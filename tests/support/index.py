"""A package index on loopback, with a password and wheels that the tests build."""

import base64
import hashlib
import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USER, PASSWORD, PATH_TOKEN = "operator", "open%2Fsesame", "token-in-the-path"


class Index:
    def __init__(self):
        self.files = {}
        self.asked = []
        self.is_open = threading.Event()
        """While it is not, downloads wait."""
        self.is_open.set()
        self.port = None

    def url(self, password=PASSWORD):
        return f"http://{USER}:{password}@127.0.0.1:{self.port}/{PATH_TOKEN}/simple"

    def add(self, name, version="1.0", requires=(), files=None):
        """Returns the wheel's hash. Its module has the name of the package, and knows its version."""
        module = name.replace("-", "_")
        info = f"{module}-{version}.dist-info"
        metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Provides-Extra: more"]
        contents = {f"{module}/__init__.py": f"__version__ = {version!r}\n"}
        contents |= {path.replace("INFO", info): text for path, text in (files or {}).items()}
        contents[f"{info}/METADATA"] = "\n".join([*metadata, *(f"Requires-Dist: {each}" for each in requires)])
        contents[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        contents[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*contents, f"{info}/RECORD"])
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as wheel:
            for path, text in contents.items():
                wheel.writestr(path, text)
        self.files[f"{module}-{version}-py3-none-any.whl"] = data.getvalue()
        return f"sha256:{hashlib.sha256(data.getvalue()).hexdigest()}"

    def answer(self, path, authorization):
        self.asked.append(path)
        if authorization != "Basic " + base64.b64encode(f"{USER}:open/sesame".encode()).decode():
            return 401, b""
        name = path.rstrip("/").rpartition("/")[2]
        if name in self.files:
            self.is_open.wait(60)
            return 200, self.files[name]
        links = [f'<a href="{file}">{file}</a>' for file in self.files if file.split("-")[0] == name.replace("-", "_")]
        return 200 if links else 404, "".join(links).encode()


@contextmanager
def serving_index():
    index = Index()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = index.answer(self.path, self.headers["Authorization"])
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        index.port = server.server_port
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield index
        finally:
            index.is_open.set()
            server.shutdown()
