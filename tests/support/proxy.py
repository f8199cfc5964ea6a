"""Real nginx with TLS, on the configuration that we tell people to use."""

import signal
import socket
import ssl
import subprocess

from tests.support.services import LOOPBACK, ROOT, Service, free_port, program

PREFIX = "/saliency"
BUFFERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Proxy(Service):
    stop_signal = signal.SIGTERM

    def __init__(self):
        nginx, openssl = program("nginx", "nginx"), program("openssl", "openssl")
        super().__init__()
        self.site_port, self.plain_port = free_port(), free_port()
        self.url = f"https://localhost:{self.port}{PREFIX}"
        request = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem"
        names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
        subprocess.run(
            [openssl, *request.split(), *names.split()],
            cwd=self.folder,
            check=True,
            capture_output=True,
        )
        self.trust = ssl.create_default_context(cafile=self.folder / "fullchain.pem")
        buffers = "".join(f"{name}_temp_path {name};" for name in BUFFERS)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log default.log; {buffers}\n{self._documented()} }}"
        )
        self.command = [nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "default-errors.log"]

    def _documented(self):
        text = (ROOT / "deploy" / "nginx.conf").read_text()
        for theirs, ours in {
            "listen 443": f"listen {self.address}",
            "listen 80": f"listen {LOOPBACK}:{self.plain_port}",
            "127.0.0.1:8000": f"{LOOPBACK}:{self.site_port}",
            "/etc/ssl/lab.example.org": str(self.folder),
            "/var/log/nginx": str(self.folder),
            "https://lab.example.org": f"https://localhost:{self.port}",
            "lab.example.org": "localhost",
        }.items():
            assert theirs in text
            text = text.replace(theirs, ours)
        return text

    def answers(self):
        socket.create_connection((LOOPBACK, self.port)).close()

    @property
    def logs(self):
        return "".join(log.read_text() for log in self.folder.glob("*.log"))
