"""Drives headless Chromium through its DevTools protocol, on a pair of pipes."""
import base64
import json
import os
import subprocess
from pathlib import Path
from typing import Any, List

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}
SETTLE = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


class Chromium:
    def __init__(self, profile: Path) -> None:
        # Chromium reads descriptor 3 and writes 4. It refuses to start as root with its sandbox.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", "--headless",
             "--remote-debugging-pipe", "--disable-gpu", "--disable-background-networking",
             "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else []), "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.buffer = b""
        self.session = ""
        self.troubles: List[str] = []
        self.requests: List[str] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Performance.enable", timeDomain="threadTicks")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.buffer:
            chunk = self.process.stdout.read(1 << 16)
            assert chunk, "Chromium ended; is it installed?"
            self.buffer += chunk
        text, self.buffer = self.buffer.split(b"\0", 1)
        message = json.loads(text)
        if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.troubles.append(text.decode())
        if message.get("method") == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        assert self.process.stdin
        session = {"sessionId": self.session} if self.session else {}
        request = {"id": 1, "method": method, "params": parameters, **session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def run(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def open(self, page: Path) -> None:
        self.call("Page.navigate", url=page.as_uri())
        while not self.run("document.readyState === 'complete'"):
            pass
        self.run(SETTLE)

    def go(self, address: str) -> None:
        self.run(f"location.hash = {json.dumps(address)}; {SETTLE}")

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key,
                          text=text if kind == "keyDown" else "", windowsVirtualKeyCode=KEY_CODES.get(key, 0))
            self.run(SETTLE)

    def emulate(self, scheme: str, width: int = 1200, height: int = 800) -> None:
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                  mobile=False)
        self.run(SETTLE)

    def cpu_seconds(self) -> float:
        metrics = self.call("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def photograph(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
