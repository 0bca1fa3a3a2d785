"""A loopback chatbot that is as strict about a conversation's history as the real services are."""

import hashlib
import json

from aiohttp import web
from support.fake_api import as_response, error
from support.fake_batches import FakeBatches


def says(text):
    return {"role": "assistant", "content": text}


def calls(name, **arguments):
    call = {"type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def obedient(messages, tools=(), tool_choice="auto"):
    """Calls a tool only when it is made to."""
    if tool_choice == "auto":
        return says("Yes")
    return calls((tools[0] if tool_choice == "required" else tool_choice)["function"]["name"])


class FakeChatbot(FakeBatches):
    """bot(messages, tools, tool_choice) gets the chat API's shapes by either API, and returns a message.

    Each reply is signed for the history before it, as Gemini's calls and OpenAI's encrypted reasoning are.
    objects(body) may return a (status, message) pair to refuse a request with.
    """

    def __init__(self, bot=obedient, **options):
        super().__init__()
        self.bot = bot
        self.objects = lambda body: None
        self.gives_ids = self.signs = self.reads_tools = True
        self.fields = {}  # laid over each completion
        self.answered, self.faults = [], []  # each history that got a reply, and what was wrong with the rest
        vars(self).update(options)

    async def _respond(self, request, body, number):
        if objection := self.objects(body):
            return error(objection[0], "invalid_request", objection[1])
        chat = from_responses(body) if "input" in body else body
        messages, tools = chat["messages"], chat.get("tools", [])
        if fault := self._fault_in(messages):
            self.faults.append(fault)
            return error(400, "invalid_request", fault)
        self.answered.append(messages)
        message = self.bot(messages, tools, chat.get("tool_choice", "auto"))
        for at, call in enumerate(message.get("tool_calls", ())):
            call["id"] = f"call_{len(messages)}_{at}" if self.gives_ids else ""
        tokens = len(json.dumps([messages, tools if self.reads_tools else []]).split())
        completion = {
            "model": self.model,
            "choices": [{"message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": tokens, "completion_tokens": 1},
        }
        if "input" in body:
            return web.json_response(self._response(body, completion, signature(messages)))
        if self.signs:
            signed = message.get("tool_calls", [message])[0]
            signed["extra_content"] = {"google": {"thought_signature": signature(messages)}}
        return web.json_response(completion | self.fields)

    def _response(self, body, completion, signed):
        response = as_response(completion)
        if self.signs:
            thought = {"type": "reasoning", "id": "rs_1", "summary": [], "status": None}
            if "reasoning.encrypted_content" in body.get("include", ()):
                thought["encrypted_content"] = signed
            response["output"].insert(0, thought)
        return response

    def _fault_in(self, messages):
        waiting = []
        for at, message in enumerate(messages):
            if message["role"] == "tool":
                if not waiting or message["tool_call_id"] != waiting.pop(0):
                    return "A tool's message answers no call."
                continue
            if waiting:
                return "A call has no result."
            waiting = [call["id"] for call in message.get("tool_calls", ())]
            if not all(waiting) or len(set(waiting)) < len(waiting):
                return "A call has no id of its own."
            is_signed = signature(messages[:at]) in json.dumps(message.get("tool_calls", message))
            if self.signs and message["role"] == "assistant" and not is_signed:
                return "A message lacks its thought signature."
        return "A call has no result." if waiting else None


def signature(messages):
    told = [message["content"] for message in messages if message["role"] in ("user", "tool")]
    return hashlib.sha256(json.dumps(told).encode()).hexdigest()


def from_responses(body):
    messages, signed = [], None
    for item in body["input"]:
        kind = item.get("type")
        if kind == "reasoning":
            assert None not in item.values()
            signed = item["encrypted_content"]
        elif kind == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif kind == "function_call":
            if messages[-1]["role"] != "assistant":
                messages.append(says(None))
            function = {"name": item["name"], "arguments": item["arguments"]}
            call = {"id": item["call_id"], "function": function, "signature": signed}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "message":
            messages.append(says("".join(part["text"] for part in item["content"])) | {"signature": signed})
        else:
            messages.append(dict(item))
    tools = [{"function": {"name": tool["name"], **tool}} for tool in body.get("tools", ())]
    choice = body.get("tool_choice", "auto")
    choice = choice if isinstance(choice, str) else {"function": {"name": choice["name"]}}
    return {"messages": messages, "tools": tools, "tool_choice": choice}
