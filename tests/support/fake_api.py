"""A server for chat completions and the Responses API, on loopback, that misbehaves on demand.

As a process, for benchmarks: python tests/support/fake_api.py --port 8000 --latency 0.05 --rps-limit 100
"""

import argparse
import asyncio
import gzip
import hashlib
import json
import math
import random
import threading
import time
from collections import Counter
from contextlib import suppress
from email.utils import formatdate

from aiohttp import web

FILLERS = [f"word{rank}" for rank in range(18)]
# fault: (HTTP status, code, message). {echo} repeats the prompt and the key, as careless servers do.
ERRORS = {
    "429": (429, "rate_limit_exceeded", "Too many requests a minute. {echo}"),
    "quota": (429, "insufficient_quota", "The account has no credit left. {echo}"),
    "500": (500, "server_error", "Something broke. {echo}"),
    "503": (503, "server_error", "Overloaded. {echo}"),
    "400": (400, "invalid_request", "Cannot handle {echo}"),
    "401": (401, "invalid_api_key", "Wrong key. {echo}"),
    "403": (403, "forbidden", "Not for this account. {echo}"),
    "404": (404, "model_not_found", "No such model. {echo}"),
    "too_long": (400, "context_length_exceeded", "The maximum context length is 8 tokens. {echo}"),
    "content_filter_400": (400, "content_filter", "The prompt was blocked. {echo}"),
}


def hashed_p_yes(text):
    return 0.05 + 0.9 * int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) / 2**32


class FakeApi:
    """Every option is an attribute, and may be changed while the server runs.

    p_yes(text) gets the user turn. fault(request_number, text) counts from 0, probes included, and returns
    None, a key of ERRORS, a (status, JSON body) pair, or one of: 429_ms, 429_date, 429_bare, drop, stall,
    broken_json, error_200, redirect, refusal, content_filter, length, no_logprobs, no_answer, no_usage,
    empty_500, huge, endless, drip, zipped_200, zipped_500.
    """

    def __init__(self, *, port=0, **options):
        self.p_yes = hashed_p_yes
        self.fault = None
        self.latency = 0.0
        self.logprobs = True  # or False (absent), "null", "400", "degenerate" (only 0.0 and -9999)
        self.top = None  # text -> [(token, log-probability)], in place of p_yes
        self.paths_of = None  # text -> {a whole reply's tokens: its probability}, in place of p_yes
        self.lists_written = True  # or else the drawn token is left out of top_logprobs, as LMDeploy does
        self.scales = False  # log-probabilities come after the temperature
        self.text = None  # text -> the reply's content, in place of a draw from p_yes
        self.model = "fake"
        self.fingerprint = "fp_1"
        self.max_top_logprobs = 20
        self.refuses = ()  # request fields, or "system" for that role
        self.retry_after = 0.01
        self.rps_limit = None  # a token bucket that holds one second's worth
        self.slots = None  # requests served at once, the rest queueing; set before start
        self.redirect_to = None
        self.hidden_tokens = 0  # billed with each prompt, like a gateway's own instructions
        self.extra = lambda _: {}  # text -> fields to lay over a completion
        self.reply_headers = {}
        self.tls = None  # an SSLContext; set before start
        self.keep = True
        if unknown := options.keys() - vars(self).keys():
            raise TypeError(f"unknown options: {unknown}")
        vars(self).update(options)
        self.port = port
        self.requests, self.headers, self.paths, self.times = [], [], [], []
        self.count = self.throttled = self.in_flight = self.most_in_flight = self.streamed = 0
        self._asked = Counter()
        self._tokens, self._filled = 0.0, 0.0
        self._thread = None

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        return self

    def stop(self):
        if self._thread:
            asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self._thread = None

    async def _listen(self):
        self._queue = asyncio.Semaphore(self.slots or 10**6)
        self._web = web.Server(self._handle, access_log=None, handler_cancellation=True)
        self._server = await self._loop.create_server(
            self._web, "127.0.0.1", self.port, backlog=1024, ssl=self.tls
        )
        self.port = self._server.sockets[0].getsockname()[1]

    async def _hang_up(self):
        self._server.close()
        await asyncio.sleep(0.01)
        for connection in self._web.connections:
            if connection.transport:
                connection.transport.abort()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _handle(self, request):
        if not request.path.endswith(("/chat/completions", "/responses")):
            return error(404, "not_found", "No such path.")
        body = json.loads(await request.read())
        number, self.count = self.count, self.count + 1
        if self.keep:
            self.requests.append(body)
            self.headers.append(request.headers.copy())
            self.paths.append(request.raw_path)
            self.times.append(time.monotonic())
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            if (refusal := self._throttle()) is not None or (refusal := self._refuse(body)) is not None:
                return refusal
            response = await self._respond(request, body, number)
            if not response.prepared:
                response.headers.update(self.reply_headers)
            return response
        finally:
            self.in_flight -= 1

    def _throttle(self):
        if not self.rps_limit:
            return None
        now = time.monotonic()
        self._tokens = min(self.rps_limit, self._tokens + (now - self._filled) * self.rps_limit)
        self._filled = now
        if self._tokens >= 1:
            self._tokens -= 1
            return None
        self.throttled += 1
        wait = (1 - self._tokens) / self.rps_limit
        headers = {"retry-after": str(math.ceil(wait)), "retry-after-ms": str(math.ceil(1000 * wait))}
        return error(429, "rate_limit_exceeded", "Too many requests a minute.", headers=headers)

    def _refuse(self, body):
        for name in self.refuses:
            if name in body:
                return error(400, "unsupported_parameter", f"'{name}' is not supported here.", param=name)
        if "system" in self.refuses and body["messages"][0]["role"] == "system":
            return error(400, "unsupported_value", "The role 'system' is not supported.", param="messages")
        if body.get("logprobs") and self.logprobs == "400":
            return error(400, "unsupported_parameter", "logprobs are not supported here.", param="logprobs")
        if body.get("top_logprobs", 0) > self.max_top_logprobs:
            message = f"top_logprobs must be less than or equal to {self.max_top_logprobs}."
            return error(400, "invalid_value", message, param="top_logprobs")
        return None

    async def _respond(self, request, body, number):
        is_chat = "input" not in body
        body = body if is_chat else as_chat_request(body)
        text = body["messages"][-1]["content"]
        fault = self.fault(number, text) if self.fault else None
        if self.latency:
            async with self._queue:
                await asyncio.sleep(self.latency)
        if isinstance(fault, tuple):
            return web.json_response(fault[1], status=fault[0])
        if fault == "stall":
            await asyncio.sleep(3600)
        if fault == "drop":
            request.transport.abort()
            return web.Response()
        if fault == "empty_500":
            return web.Response(status=500)
        if fault in ("huge", "endless"):
            return await self._flood(request, megabytes=50 if fault == "huge" else math.inf)
        if fault == "drip":
            return await self._drip(request)
        if fault in ("zipped_200", "zipped_500"):
            content = gzip.compress(b" " * 10**6) * 100
            return web.Response(body=content, status=int(fault[-3:]), headers={"content-encoding": "gzip"})
        if fault == "broken_json":
            return web.Response(text='{"choices": [{"mess', content_type="application/json")
        if fault == "error_200":
            return error(200, 502, "The provider behind this router failed.")
        if fault == "redirect":
            target = self.redirect_to or f"{self.url}/moved"
            return web.Response(status=307, headers={"location": f"{target}/chat/completions"})
        if fault in ERRORS or fault in ("429_ms", "429_date", "429_bare"):
            status, code, message = ERRORS.get(fault, ERRORS["429"])
            echo = f"{text} {request.headers.get('authorization')} {request.headers.get('api-key')}"
            headers = {
                "429": {"retry-after": str(self.retry_after)},
                "429_ms": {"retry-after-ms": str(1000 * self.retry_after)},
                "429_date": {"retry-after": formatdate(time.time() + self.retry_after, usegmt=True)},
            }
            return error(status, code, message.format(echo=echo), headers=headers.get(fault))
        completion = self._completion(body, text, fault)
        return web.json_response(completion if is_chat else as_response(completion))

    async def _drip(self, request):
        response = web.StreamResponse()
        await response.prepare(request)
        with suppress(ConnectionError):
            while True:
                await response.write(b" ")
                await asyncio.sleep(0.02)
        return response

    async def _flood(self, request, megabytes):
        """A completion that would be a valid yes, if it were read to its end."""
        response, sent = web.StreamResponse(headers={"content-type": "application/json"}), 0
        await response.prepare(request)
        with suppress(ConnectionError):
            await response.write(b'{"choices": [{"finish_reason": "stop", "message": {"content": "Yes')
            while (sent := sent + 1) <= megabytes:
                await response.write(b" " * 10**6)
                self.streamed = max(self.streamed, sent)
            await response.write(b'"}}]}')
        return response

    def _walk(self, body, text, limit):
        """Draws a reply from `paths_of`, token by token. The empty token ends it."""
        paths = {(*tokens, ""): p for tokens, p in self.paths_of(text).items()}
        greedy, draw, written, places = body.get("temperature") == 0, random.Random(text), (), []
        while len(written) < limit and "" not in written:
            following = Counter()
            for tokens, p in paths.items():
                if tokens[: len(written)] == written:
                    following[tokens[len(written)]] += p
            shares = {token: p / following.total() for token, p in following.most_common()}
            token = next(iter(shares)) if greedy else draw.choices([*shares], [*shares.values()])[0]
            logprobs = {each: math.log(p) for each, p in shares.items()}
            if greedy and self.scales:
                logprobs = dict.fromkeys(shares, -9999.0) | {token: 0.0}
            top = list(logprobs.items())[: body["top_logprobs"]]
            top = [entry(*pair) for pair in top if self.lists_written or pair[0] != token]
            places.append(entry(token, logprobs[token]) | {"top_logprobs": top})
            written += (token,)
        return {
            "message": {"role": "assistant", "content": "".join(written)},
            "logprobs": {"content": places},
            "finish_reason": "stop" if "" in written else "length",
        }

    def _completion(self, body, text, fault):
        limit = body.get("max_tokens", body.get("max_completion_tokens"))
        content, refusal, finish = self._content(body, text), None, "length" if limit == 1 else "stop"
        if fault == "refusal":
            content, refusal, finish = None, "I cannot help with that.", "stop"
        elif fault in ("content_filter", "length"):
            content, finish = "", fault
        elif fault == "no_answer":
            content = "Perhaps"
        elif fault not in (None, "no_logprobs", "no_usage"):
            raise ValueError(f"unknown fault {fault!r}")
        message = {"role": "assistant", "content": content, "refusal": refusal}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        if self.logprobs == "null" or fault == "no_logprobs" or not content:
            choice["logprobs"] = None
        elif body.get("logprobs") and self.paths_of:
            choice |= self._walk(body, text, limit)
        elif body.get("logprobs") and self.logprobs:
            top = [entry(*pair) for pair in self._top(text, fault)[: body.get("top_logprobs", 0)]]
            first = top[0] if top else entry(content, 0.0)
            choice["logprobs"] = {"content": [first | {"top_logprobs": top}]}
        tokens = self.hidden_tokens + sum(len(turn["content"].split()) for turn in body["messages"])
        reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "choices": [choice]}
        if fault != "no_usage":
            reply["usage"] = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        return reply | {"model": self.model, "system_fingerprint": self.fingerprint} | self.extra(text)

    def _content(self, body, text):
        if self.text:
            return self.text(text)
        if body.get("logprobs"):
            return "Yes" if self.p_yes(text) >= 0.5 else "No"
        # Seeded by the text and how often it was answered, so that the order of arrival does not matter.
        self._asked[hash(text)] += 1
        draw = random.Random(f"{self._asked[hash(text)]} {text}").random()
        return "**Yes.**" if draw < self.p_yes(text) else "No, because it is not needed."

    def _top(self, text, fault):
        if self.top:
            return self.top(text)
        p = self.p_yes(text)
        if self.logprobs == "degenerate":
            labels = ["Yes", "No"] if p >= 0.5 else ["No", "Yes"]
            return [(labels[0], 0.0)] + [(token, -9999.0) for token in labels[1:] + FILLERS]
        shares = {"Perhaps": 0.99} if fault == "no_answer" else {"Yes": 0.99 * p, "No": 0.99 * (1 - p)}
        listed = [(token, math.log(share)) for token, share in shares.items() if share > 0]
        listed += [(token, -6.0 - rank) for rank, token in enumerate(FILLERS)]
        return sorted(listed, key=lambda pair: -pair[1])


def as_chat_request(body):
    messages = [item for item in body["input"] if "role" in item]
    logprobs = "message.output_text.logprobs" in body.get("include", ())
    return body | {"messages": messages, "max_tokens": body["max_output_tokens"], "logprobs": logprobs}


def as_response(completion):
    (choice,) = completion["choices"]
    message, usage = choice["message"], completion["usage"]
    places = (choice.get("logprobs") or {}).get("content", [])
    part = {"type": "output_text", "text": message["content"] or "", "logprobs": places}
    if message.get("refusal"):
        part = {"type": "refusal", "refusal": message["refusal"]}
    output = [{"type": "message", "role": "assistant", "content": [part]}]
    if message["content"] is None and message.get("tool_calls"):
        output.clear()
    if thought := message.get("reasoning"):
        output.insert(0, {"type": "reasoning", "content": [{"type": "reasoning_text", "text": thought}]})
    for call in message.get("tool_calls", ()):
        output.append({"type": "function_call", "id": "fc_1", "call_id": call["id"], **call["function"]})
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(choice["finish_reason"])
    return {
        "model": completion["model"],
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "error": None,
        "output": output,
        "usage": {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]},
    }


def entry(token, logprob):
    return {"token": token, "logprob": logprob, "bytes": list(token.encode())}


def error(status, code, message, *, param=None, headers=None):
    body = {"error": {"message": message, "type": "api_error", "param": param, "code": code}}
    return web.json_response(body, status=status, headers=headers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints its URL, then serves until it is ended.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0)
    parser.add_argument("--rps-limit", type=float)
    with FakeApi(keep=False, **vars(parser.parse_args())) as api, suppress(KeyboardInterrupt):
        print(api.url, flush=True)
        threading.Event().wait()
