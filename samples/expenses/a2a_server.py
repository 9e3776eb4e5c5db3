"""The assistant as an A2A agent. A claim is a task, so tasks outlast a restart as claims do."""

import json
from pathlib import Path
from typing import Any

from a2a import helpers, types
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers import RequestHandler, validate_request_params
from a2a.server.routes import create_jsonrpc_routes
from a2a.utils import errors
from assistant import Visit, assistant
from claims import Claims, as_receipt
from ledger import Claim, NotFound, Refused
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from agentkit import AgentKitError, Session

CARD_PATH = "/.well-known/agent-card.json"
CARD = json.loads((Path(__file__).parent / "data" / "agent_card.json").read_bytes())
STATES = {"working": "WORKING", "waiting": "INPUT_REQUIRED", "paid": "COMPLETED"}
STATES |= {"denied": "REJECTED", "refused": "REJECTED", "failed": "FAILED"}
STATES |= {"unknown": "FAILED"}  # A2A has no such state, so the task's message says it.


def as_task(claim: Claim, text: str = "") -> types.Task:
    context = claim.conversation or claim.id
    parts = [types.Part(text=text or str(claim))]
    parts.append(helpers.new_data_part(claim.model_dump(mode="json")))
    message = helpers.new_message(parts, context, claim.id)
    status = types.TaskStatus(state=f"TASK_STATE_{STATES[claim.status]}", message=message)
    return types.Task(id=claim.id, context_id=context, status=status)


class Handler(RequestHandler):
    """The SDK's own handler keeps a copy of each task, which a manager's decision would outdate."""

    def __init__(self, claims: Claims) -> None:
        self.claims = claims

    @validate_request_params
    async def on_message_send(self, params: Any, context: ServerCallContext) -> Any:
        if params.message.task_id:  # Whatever the claimant says, only a manager moves a claim on.
            return await self.on_get_task(types.GetTaskRequest(id=params.message.task_id), context)
        conversation = params.message.context_id or params.message.message_id
        visit = Visit(self.claims.people[context.user.user_name], self.claims, conversation)
        try:
            return await run_in_threadpool(self.answer, params.message, visit)
        except Refused as error:
            raise errors.InvalidParamsError(str(error)) from None

    async def on_get_task(self, params: Any, context: ServerCallContext) -> types.Task:
        person = self.claims.people[context.user.user_name]
        try:
            return as_task(await run_in_threadpool(self.claims.get, person, params.id))
        except NotFound:
            raise errors.TaskNotFoundError from None

    def answer(self, message: types.Message, visit: Visit) -> types.Task | types.Message:
        """Details or a file make a claim at once. Text alone goes to the assistant."""
        data, files = helpers.get_data_parts(message.parts), helpers.get_raw_parts(message.parts)
        if len(data) > 1 or len(files) > 1 or helpers.get_url_parts(message.parts):
            raise Refused("Send one expense and one receipt at most, as bytes and not as a URL.")
        if data or files:
            details, receipt = data[0] if data else None, as_receipt(files[0]) if files else None
            return as_task(self.claims.submit(visit.person, details, receipt, visit.conversation))
        text, id = helpers.get_message_text(message), f"a2a:{visit.person.id}:{visit.conversation}"
        try:
            session = Session(id, store=self.claims.store, max_turns=10)
            text = assistant.run(text, session=session, context=visit).text
        except AgentKitError as error:
            if not visit.made:  # Otherwise the caller must still hear of the claims.
                raise errors.InternalError(str(error)) from None
        if not visit.made:
            return helpers.new_text_message(text, context_id=visit.conversation)
        unpaid = [claim for claim in visit.made if claim.status != "paid"]
        return as_task((unpaid or visit.made)[0], "\n".join(map(str, visit.made)))

    def unsupported(self, params: Any, context: ServerCallContext) -> Any:
        raise errors.UnsupportedOperationError("This agent offers SendMessage and GetTask.")

    on_message_send_stream = on_subscribe_to_task = on_list_tasks = on_cancel_task = unsupported
    on_create_task_push_notification_config = on_get_task_push_notification_config = unsupported
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = unsupported
    on_get_extended_agent_card = unsupported


async def agent_card(request: Request) -> JSONResponse:
    how = {"url": f"{request.base_url}a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    return JSONResponse(CARD | {"supportedInterfaces": [how]})


def a2a_routes(claims: Claims) -> list[Route]:
    return [Route(CARD_PATH, agent_card), *create_jsonrpc_routes(Handler(claims), "/a2a")]
