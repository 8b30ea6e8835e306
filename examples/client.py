"""One call to Claude, admitted and charged over paveo's socket.

paveo status  # starts the daemon
python3 examples/client.py ~/.local/share/paveo/paveo.sock < examples/request.json
"""

import json
import os
import socket
import sys
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen


def paveo(**message: object) -> Any:
    """Sends one message and returns its reply. A refusal ends the program."""
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.settimeout(30)
        daemon.connect(sys.argv[1])
        daemon.sendall(json.dumps(message).encode() + b"\n")
        reply = json.loads(daemon.makefile("rb").readline())
    if reply["decision"] == "deny":
        sys.exit(reply["message"])
    return reply


body = json.load(sys.stdin.buffer)
base = os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
headers = {"anthropic-version": "2023-06-01", "content-type": "application/json"}
call = Request(base.rstrip("/") + "/v1/messages", json.dumps(body).encode(), headers)
call.add_unredirected_header("x-api-key", os.environ["ANTHROPIC_API_KEY"])

hold = paveo(op="check", shape="anthropic", request=body)["reservation_id"]
try:
    response = urlopen(call, timeout=600)
except HTTPError as error:
    response = error
except URLError as error:
    # After any other failure the call may have been billed, so its hold stays.
    if isinstance(error.reason, (ConnectionRefusedError, socket.gaierror)):
        paveo(op="release", reservation_id=hold)
    raise
text = response.read().decode()
print(text)
cost = paveo(op="settle", reservation_id=hold, response=text)["cost_usd"]
print(f"cost: ${cost}", file=sys.stderr)
sys.exit(response.status != 200)
