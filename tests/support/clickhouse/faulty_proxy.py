"""usage: faulty_proxy.py PORT SERVER_PORT FAULT TABLE

Stands before a ClickHouse on loopback. The fault strikes the first insert into TABLE:
  lose   the server stores it, but the reply never arrives
  cut    the server gets half of it
  stall  the server gets half, the file `stalled` appears, and the rest follows once that is gone
or every insert:
  twice  the server gets it twice"""

import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote

port, server_port, fault, table = sys.argv[1:]
struck, stalled = Path("struck"), Path("stalled")


class Proxy(BaseHTTPRequestHandler):
    def forward(self, body: bytes, trouble: str | None) -> bytes:
        head = f"POST {self.path} HTTP/1.0\r\n"
        head += "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        half = len(body) // 2
        with socket.create_connection(("127.0.0.1", int(server_port))) as server:
            server.sendall(f"{head}\r\n".encode() + body[:half])
            if trouble == "stall":
                stalled.touch()
                while stalled.exists():
                    time.sleep(0.01)
            if trouble == "cut":
                server.shutdown(socket.SHUT_WR)
            else:
                server.sendall(body[half:])
            return server.makefile("rb").read()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        target = "INSERT INTO " if fault == "twice" else f"INSERT INTO {table} "
        trouble = fault if target in unquote(self.path) and (fault == "twice" or not struck.exists()) else None
        if trouble:
            struck.touch()
        try:
            reply = self.forward(body, trouble)
            if trouble == "twice":
                self.forward(body, trouble)
            if trouble not in ("lose", "cut"):
                self.wfile.write(reply)
        except ConnectionError:
            pass  # one side was killed, and the other sees the connection end


with HTTPServer(("127.0.0.1", int(port)), Proxy) as proxy:
    Path(f"listening-{port}").touch()
    proxy.serve_forever()
