"""FakeApi with the Batch API. It keeps a bill of every request that it runs."""

import itertools
import json
import random

from aiohttp import web
from support.fake_api import FakeApi, error


class FakeBatches(FakeApi):
    """on(step) is called when a step has taken effect, and may return a response in place of the usual one.

    before(step) is the same, but comes first, so that its response keeps the step from happening. The steps are
    list_files, list_batches, upload, show_file, create, poll, download and delete. A batch runs when it is created,
    and shows its end at the second poll. ending(number) gives its status and the share of it that ran.
    """

    def __init__(self, **options):
        super().__init__(**options)
        self.before = self.on = lambda step: None
        self.ending = lambda number: ("completed", 1)
        self.line_error = lambda text: None  # the `error` of a line that gets no response
        self.most_queued = 10**9  # requests, in place of tokens
        self.azure = False
        self.files, self.batches, self.calls = {}, {}, []
        self.ran, self.bill = [], 0.0  # the lines that were answered, and the input tokens at their price
        self.expiries = []  # of the uploads
        self._ids, self._ends = itertools.count(), {}

    async def _handle(self, request):
        if request.path.endswith(("/chat/completions", "/responses")):
            response = await super()._handle(request)
            self._charge(response, 1)
            return response
        root = "/openai/" if self.azure else "/v1/"
        kind, name, part = [*request.path.removeprefix(root).split("/"), None, None][:3]
        step = {
            ("GET", "files", False): "list_files",
            ("GET", "batches", False): "list_batches",
            ("POST", "files", False): "upload",
            ("POST", "batches", False): "create",
            ("GET", "files", True): "download" if part == "content" else "show_file",
            ("GET", "batches", True): "poll",
            ("DELETE", "files", True): "delete",
        }.get((request.method, kind, bool(name)))
        self.calls.append((step, request.query.copy(), request.headers.copy()))
        if (refusal := self.before(step)) is not None:
            return refusal
        if not step or (name and name not in getattr(self, kind)):
            return error(404, "not_found", "No such thing.")
        response = await getattr(self, f"_{step}")(request, name)
        return response if (other := self.on(step)) is None else other

    def _charge(self, response, share):
        if response.status == 200:
            usage = json.loads(response.text)["usage"]
            self.bill += share * usage.get("prompt_tokens", usage.get("input_tokens"))

    def _keep(self, filename, purpose, content):
        name = f"file-{next(self._ids)}"
        self.files[name] = {"id": name, "filename": filename, "purpose": purpose, "content": content}
        return name

    async def _list_files(self, request, _):
        return page([{**file, "content": None} for file in self.files.values()], request)

    async def _list_batches(self, request, _):
        return page(list(self.batches.values()), request)

    async def _upload(self, request, _):
        form = await request.clone(client_max_size=10**8).post()
        with form["file"].file as file:
            name = self._keep(form["file"].filename, form["purpose"], file.read().decode())
        self.expiries.append((form.get("expires_after[anchor]"), form.get("expires_after[seconds]")))
        self.files[name]["status"] = "pending" if self.azure else "processed"
        return web.json_response({"id": name, "status": self.files[name]["status"]})

    async def _show_file(self, _, name):
        self.files[name]["status"] = "processed"
        return web.json_response({"id": name, "status": "processed"})

    async def _download(self, _, name):
        return web.Response(text=self.files[name]["content"])

    async def _delete(self, _, name):
        del self.files[name]
        return web.json_response({"id": name, "deleted": True})

    async def _create(self, request, _):
        order = await request.json()
        file = self.files[order["input_file_id"]]
        lines = [json.loads(line) for line in file["content"].splitlines()]
        path = "/responses" if "input" in lines[0]["body"] else "/chat/completions"
        path = path if self.azure else f"/v1{path}"
        if (
            (file["purpose"], file["status"], order["completion_window"]) != ("batch", "processed", "24h")
            or {(line["method"], line["url"]) for line in lines} != {("POST", order["endpoint"])}
            or order["endpoint"] != path
            or len({line["custom_id"] for line in lines}) < len(lines)
        ):
            return error(400, "invalid_request", "Not a valid batch.")
        name = f"batch_{len(self.batches)}"
        queued = sum(each["size"] for each in self.batches.values() if each["status"] == "in_progress")
        batch = order | {
            "id": name,
            "status": "in_progress",
            "size": len(lines),
            "bytes": len(file["content"]),
        }
        status, share = self.ending(len(self.batches))
        if (full := queued + len(lines) > self.most_queued) or status == "failed":
            cause = {
                "code": "token_limit_exceeded" if full else "invalid_url",
                "message": file["content"][:900],
            }
            batch |= {"status": "failed", "errors": {"data": [cause]}}
        else:
            self._ends[name] = [{}, await self._run(request, lines, status, share)]
        self.batches[name] = batch
        return web.json_response(batch)

    async def _run(self, request, lines, status, share):
        good, bad = [], []
        for at, line in enumerate(random.Random(0).sample(lines, len(lines))):
            result = {"custom_id": line["custom_id"], "response": None, "error": None}
            if at >= share * len(lines):
                bad.append(result | {"error": {"code": f"batch_{status}", "message": "It never ran."}})
                continue
            if cause := self.line_error(json.dumps(line["body"])):
                bad.append(result | {"error": cause})
                continue
            response = await self._respond(request, line["body"], len(self.ran))
            self._charge(response, 0.5)
            result["response"] = {"status_code": response.status, "body": json.loads(response.text)}
            (good if response.status == 200 else bad).append(result)
            self.ran += [line] * (response.status == 200)
        end = {"status": status, "request_counts": {"completed": len(good), "failed": len(bad)}}
        for field, results in (("output_file_id", good), ("error_file_id", bad)):
            text = "".join(json.dumps(result, ensure_ascii=False) + "\n" for result in results)
            end[field] = self._keep("results.jsonl", "batch_output", text) if results else None
        return end

    async def _poll(self, _, name):
        if self._ends.get(name):
            self.batches[name] |= self._ends[name].pop(0)
        return web.json_response(self.batches[name])


def page(items, request):
    """Two at a time, so that a client must turn pages."""
    names = [item["id"] for item in items]
    start = names.index(request.query["after"]) + 1 if "after" in request.query else 0
    return web.json_response({"data": items[start : start + 2], "has_more": start + 2 < len(items)})
