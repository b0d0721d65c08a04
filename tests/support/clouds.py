"""Made-up accounts and replies for the clouds, and a guard that keeps calls on loopback."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import Response, claude

AWS_KEY, AWS_SECRET, AWS_SESSION = "AKIAMADEUP0000000001", "made/up+secret0001", "made+up/session0001=="
GOOGLE_TOKEN, ENTRA_TOKEN = "made-up-google-0001", "made-up-entra-0001"
ANSWER = {"explanation": "Because.", "score": 4}
TEXT = json.dumps(ANSWER)

_GUARD = """
import sys

def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        with open({log!r}, "a") as log:
            print(host, file=log)
        raise OSError("Only loopback may be reached.")

sys.addaudithook(refuse)
with open({started!r}, "a") as started:
    print(sys.orig_argv, file=started)
"""


class _GoogleTokens(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        content = json.dumps({"access_token": GOOGLE_TOKEN, "expires_in": 3600}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def accounts(folder):
    """Yields the variables of a user who is signed in to all three clouds.

    A Python that starts with them refuses every host but loopback, and lists those that it refused in `refused.txt`.
    """
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    (folder / "refused.txt").touch()
    guard = _GUARD.format(log=str(folder / "refused.txt"), started=str(folder / "guarded.txt"))
    (folder / "sitecustomize.py").write_text(guard)
    login = json.dumps({"accessToken": ENTRA_TOKEN, "expires_on": 2**33})
    (folder / "az").write_text(f"#!{sys.executable} -I\nprint({login!r})\n")
    (folder / "az").chmod(0o700)
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), _GoogleTokens) as tokens:
        threading.Thread(target=tokens.serve_forever, args=(0.01,), daemon=True).start()
        account = {"type": "service_account", "project_id": "acme", "client_email": "judge@acme.example"}
        account |= {"private_key": key.decode(), "token_uri": f"http://127.0.0.1:{tokens.server_port}/token"}
        (folder / "google.json").write_text(json.dumps(account))
        try:
            yield {
                "PYTHONPATH": str(folder),
                "PATH": f"{folder}:/usr/bin:/bin",
                "HOME": str(folder),
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_ACCESS_KEY_ID": AWS_KEY,
                "AWS_SECRET_ACCESS_KEY": AWS_SECRET,
                "AWS_SESSION_TOKEN": AWS_SESSION,
                "AWS_REGION": "eu-west-1",
                "NO_GCE_CHECK": "true",
                "GOOGLE_APPLICATION_CREDENTIALS": str(folder / "google.json"),
                "GOOGLE_CLOUD_LOCATION": "europe-west4",
                "AZURE_TOKEN_CREDENTIALS": "AzureCliCredential",
                "OPENAI_API_KEY": "for-openai-alone",
                "OPENAI_CUSTOM_HEADERS": "x-tenant: for-openai-alone",
            }
        finally:
            tokens.shutdown()


def converse(text=TEXT, stop="end_turn", content=None, **fields):
    thoughts = {"reasoningContent": {"reasoningText": {"text": "Score: 1"}}}
    usage = {"inputTokens": 20, "cacheReadInputTokens": 64, "cacheWriteInputTokens": 36, "outputTokens": 9}
    message = {"role": "assistant", "content": [thoughts, *(content or [{"text": text}])]}
    return Response({"output": {"message": message}, "stopReason": stop, "usage": usage, **fields})


def converse_tool(name="json_tool_call", stop="tool_use", uses=1):
    use = {"toolUse": {"toolUseId": "t1", "name": name, "input": ANSWER}}
    return converse(stop=stop, content=[{"text": "Score: 1"}, *[use] * uses])


def aws_error(status, message, headers=None):
    return Response({"message": message}, status, headers or {})


def claude_tool(stop="tool_use"):
    response = claude("Score: 1", stop)
    response.body["content"].append({"type": "tool_use", "id": "t1", "name": "json_tool_call", "input": ANSWER})
    return response


def gemini(text=TEXT, finish="STOP", traffic="ON_DEMAND", **fields):
    parts = [{"text": "Score: 1", "thought": True}, {"text": text}]
    usage = {"promptTokenCount": 120, "cachedContentTokenCount": 64, "candidatesTokenCount": 5, "thoughtsTokenCount": 4}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish, **fields}
    usage["trafficType"] = traffic
    return Response({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "served-1"})


def response(text=TEXT, status="completed", reason=None, part=None, **fields):
    def message(phase, part):
        return {"type": "message", "id": "m1", "role": "assistant", "phase": phase, "content": [part]}

    output = [
        {"type": "reasoning", "id": "r1", "summary": [{"type": "summary_text", "text": "Score: 1"}]},
        message("commentary", {"type": "output_text", "text": "Score: 1", "annotations": []}),
        message("final_answer", part or {"type": "output_text", "text": text, "annotations": []}),
    ]
    usage = {"input_tokens": 120, "input_tokens_details": {"cached_tokens": 64}, "output_tokens": 9}
    head = {"id": "r1", "object": "response", "model": "served-1", "status": status, "error": None}
    details = reason and {"reason": reason}
    return Response({**head, "incomplete_details": details, "output": output, "usage": usage, **fields})
