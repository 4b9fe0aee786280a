"""Synthetic files in the formats of some publishers, and a host for them on loopback."""

import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from dissensus.training import parsing


@contextmanager
def host():
    """Serves `files`. The next `cut_off` replies stop halfway, and a `status` replaces them all."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.headers)
            if (body := served.files.get(self.path[1:])) is None:
                return self.send_error(404)
            start = int(self.headers.get("Range", "=0-").partition("=")[2][:-1]) * served.ranges
            body = b"" if served.status else body[start:]
            self.send_response(served.status or (206 if start else 200))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if served.cut_off > 0 else body)
            served.cut_off -= 1

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.requests = {}, []
        served.cut_off, served.status, served.ranges = 0, None, True
        served.url = f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def served_by(server, name, files):
    """Put a catalogue dataset's files on the host, and give the `sources` that point there."""
    server.files |= {**files, f"{name}.tgz": tgz(files)}
    sources = {}
    for file, source in parsing.parse_dataset(name).sources.items():
        path, key = (f"{name}.tgz", "archive_sha256") if source.archive else (file, "sha256")
        sources[file] = {
            "url": f"{server.url}/{path}",
            key: sha256(server.files[path]),
            "package": None,
        }
    return sources


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def tgz(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def sbic(post, ratings):
    header = (
        "whoTarget,intentYN,sexYN,sexReason,offensiveYN,annotatorGender,annotatorMinority,sexPhrase,"
        "speakerMinorityYN,WorkerId,HITId,annotatorPolitics,annotatorRace,annotatorAge,post,"
        "targetMinority,targetCategory,targetStereotype,dataSource\n"
    )
    row = ',0.0,0.0,,{1},woman,,,,-{0},H{2},other,white,29.0,"{2}, ""so""\nthere",,,s{3},t/x\n'
    return (header + "".join(row.format(*r, post, n) for n, r in enumerate(ratings))).encode()


def toxic(comment, scores):
    ratings = [{"toxic_score": score, "is_profane": False} for score in scores]
    record = {"comment": comment, "comment_id": len(comment), "source": "x", "ratings": ratings}
    return f"{json.dumps(record)}\n".encode()
