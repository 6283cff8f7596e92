"""An HTTP service with a fault of each kind. It writes its port to the file "port" in its folder."""
import http.server
import os
import pathlib
import re
import sqlite3
import time
import uuid


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        found = re.search(r"<pay><name>(.*)</name><sum>(.*)</sum></pay>", text)
        if self.path != "/":
            pathlib.Path(self.path[1:]).touch()
            self.answer(307, "")
        elif self.headers["X-Key"] != "sesame":
            self.answer(401, "who is it?")
        elif "<sum>one<" in text:
            self.answer(500, "oops")
        elif "<sum>0<" in text:
            self.connection.close()
        elif "<sum>100<" in text:
            time.sleep(60)
        elif "<name>A<" in text:
            with sqlite3.connect("app.db") as db:
                db.execute("INSERT INTO payment VALUES ('A')")
            self.answer(200, "<error>too short</error>")
        elif "<pay><sum>5</sum></pay>" in text:
            self.answer(200, "<receipt/>")
        elif not found or re.search("<|unexpected", found[1] + found[2]) or "." in found[2]:
            self.answer(400, "malformed")
        else:
            stamp = f"{time.time()}, {uuid.uuid4()}"
            self.answer(200, f"<receipt>{found[1].upper()} paid {found[2]} at {stamp}</receipt>")


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
pathlib.Path("port.new").write_text(str(server.server_port))
os.rename("port.new", "port")
server.serve_forever()
