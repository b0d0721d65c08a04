"""A chat server on loopback that takes 200 ms a reply, or the seconds that it is given.

It prints its port, and ends when its input closes.
"""

import asyncio
import json
import sys

from aiohttp import web

DELAY = float(sys.argv[1]) if __name__ == "__main__" and sys.argv[1:] else 0.2


def completion(message):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    usage = {"prompt_tokens": 300, "completion_tokens": 20, "total_tokens": 320}
    return json.dumps(
        {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
    )


PLAIN = completion({"content": json.dumps({"explanation": "It agrees with the reference.", "score": "pass"})})
CHOICE = {
    "name": "select_choice",
    "arguments": json.dumps({"reasons": "It agrees with the reference.", "choice": "pass"}),
}
TOOL_CALL = completion({"content": None, "tool_calls": [{"id": "1", "type": "function", "function": CHOICE}]})


async def reply(request):
    body = await request.read()
    await asyncio.sleep(DELAY)
    return web.Response(text=TOOL_CALL if b"select_choice" in body else PLAIN, content_type="application/json")


async def serve():
    app = web.Application()
    app.router.add_post("/v1/chat/completions", reply)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(serve())
