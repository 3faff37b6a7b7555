"""Who may reach the chat. Chainlit checks route by route, and takes websockets from any origin."""

import re
import secrets

from chainlit.auth.cookie import get_token_from_cookies
from chainlit.auth.jwt import decode_jwt
from jwt import InvalidTokenError
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phytoflow.services.processes import USER, password
from phytoflow.store.addresses import HOST
from phytoflow.store.workspace import Workspace

# Any port, since an SSH tunnel may change it.
OWN_HOST = re.compile(rf"({re.escape(HOST)}|localhost)(:\d+)?")
# `/thread/...` is the same empty page as `/`, and leads to the login.
OPEN_PATH = re.compile(
    r"/(|login|health|favicon|logo|auth/config|project/translations|thread/[\w-]+"
    r"|(assets|public)/[\w.-]+)"
)
POLICY = b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def is_login(workspace: Workspace, user: str, given: str) -> bool:
    return secrets.compare_digest(given.encode(), password(workspace).encode()) and user == USER


def _is_logged_in(request: HTTPConnection) -> bool:
    try:
        return decode_jwt(get_token_from_cookies(request.cookies) or "").identifier == USER
    except InvalidTokenError:
        return False


def _refusal(request: HTTPConnection) -> JSONResponse | None:
    host = request.headers.get("host", "")
    own = f"http://{host}"
    if not OWN_HOST.fullmatch(host) or request.headers.get("origin", own) != own:
        return JSONResponse({"detail": "Only the chat's own page may ask."}, 403)
    if OPEN_PATH.fullmatch(request.scope["path"]) or _is_logged_in(request):
        return None
    return JSONResponse({"detail": "Log in first."}, 401)


def guarded(app: ASGIApp) -> ASGIApp:
    async def gate(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = message.get("headers", [])
                message["headers"] = [*headers, (b"content-security-policy", POLICY)]
            await send(message)

        refusal = _refusal(HTTPConnection(scope))
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (refusal or app)(scope, receive, with_policy)

    return gate
