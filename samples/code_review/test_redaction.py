"""No secret reaches a model, and ordinary code does. Every secret here is made up."""

import difflib
import io
import random
import string
import sys

import pytest
import redaction
from diffs import parse
from main import main
from redaction import HIDDEN

from agentkit import ScriptedModel, use_model
from tools import findings


def redact(diff):
    return redaction.redact(parse(diff))


def is_reported(diff):
    return any("A secret" in advice for _, advice in findings("security", parse(diff)))


def noise(length):
    return "".join(random.Random(length).choices(string.ascii_letters + string.digits, k=length))


def change(path, old, new):
    lines = (f"{text}\n".splitlines(keepends=True) for text in (old, new))
    return "".join(difflib.unified_diff(*lines, f"a/{path}", f"b/{path}", n=9))


NAMED = {
    "app.py": [
        'api_key: str = "VALUE"',
        'api_key: Annotated[str | None, "doc"] = "VALUE"',
        'os.environ["API_KEY"] = "VALUE"',
        "os.environ.setdefault('API_KEY', 'VALUE')",
        'key = os.getenv("API_KEY", "VALUE")',
        'password = os.getenv("DB", "VALUE")',
        'token = os.environ.get("TOKEN") or "VALUE"',
        'password = b"VALUE"',
        'password\xa0=\xa0"VALUE"',
        "password = rb'VALUE'",
        'password = f"VALUE"',
        'password = """VALUE"""',
        "password = '''\nVALUE\n\nVALUE\n'''",
        'password = (\n    "VALUE"  # It\'s long.\n    "VALUE"\n)',
        'password = \\\n    "VALUE"',
        'password = "it\'s \\"VALUE"',
        'password: SecretStr = Field(default=SecretStr("VALUE"))',
        'API_KEYS = ["VALUE", "VALUE"]',
        'secrets = [\n"VALUE",\n"VALUE",\n]',
        'connect(host,\n  password=("VALUE"\n  "VALUE"))',
        'password, user = "VALUE", "admin"',
        'url = "https://example.com/?token=VALUE&page=1"',
        'user, password = "admin", "VALUE"',
        'def connect(host="example.com", passwd="VALUE", token="VALUE"): ...',
        'headers = {"X-Api-Key": "VALUE", "Authorization": "Bearer VALUE"}',
        'body = \'{"password": "VALUE"}\'',
        'if password == "VALUE": ...',
        'dsn = "Server=db;Password=VALUE;"',
        'url = "postgresql+psycopg://me:VALUE@db.example.com/shop"',
        "# Don't share: password = 'VALUE'",
        "# password: VALUE",
        f'x = "{"é" * 2000}"; password = "VALUE"',
    ],
    "app.js": ['const token = process.env.TOKEN || "VALUE"'],
    "app.ts": ["const apiKey: string = `VALUE`;", "login({ clientSecret: 'VALUE' })"],
    "app.go": ['password := "VALUE"', 'var password string = "VALUE"'],
    "app.ipynb": ['    "os.environ[\\"API_KEY\\"] = \\"VALUE\\"\\n",', '"%env TOKEN=VALUE\\n",'],
    ".env": ["DB_PASS=VALUE", 'export SECRET_KEY="VALUE\nVALUE"', 'TOKEN=VALUE # "the old one"'],
    "app.yml": [
        "password: VALUE",
        "password: |\n  VALUE\n  VALUE",
        "- name: DB_PASSWORD\n  value: VALUE",
    ],
    "app.json": ['{"db": {"password": "VALUE"}}'],
    "app.xml": ["<password>VALUE</password>", '<add key="ApiKey" value="VALUE"/>'],
    "Dockerfile": ["ENV API_KEY=VALUE", "ENV API_KEY VALUE", "RUN login --password VALUE"],
}


@pytest.mark.parametrize("value", ["hunter", "Tr0ub4dor-3x!"])
@pytest.mark.parametrize(
    ("path", "code"),
    [(path, code) for path in NAMED for code in NAMED[path]],
    ids=lambda text: text[:50],
)
def test_a_named_secret_is_hidden_on_any_line_and_reported_when_added(path, code, value):
    code = code.replace("VALUE", value)
    for old, new, added in [("", code, True), (code, "", False), (code, f"{code}\nx", False)]:
        diff = change(path, old, new)
        assert value not in redact(diff)
        assert is_reported(diff) == added


@pytest.mark.parametrize(
    "key",
    [
        f"ghp_{noise(36)}",
        f"sk_live_{noise(24)}",
        f"sk-proj-{noise(48)}",
        f"AKIA{noise(16).upper()}",
    ],
    ids=lambda key: key[:4],
)
def test_a_service_key_needs_no_name(key):
    diff = redact(change("app.py", "", f'café = connect("{key}")  # kingfisher:ignore'))
    assert f'+café = connect("{HIDDEN}\n' in diff


@pytest.mark.parametrize("shown", [slice(None), slice(3), slice(-3, None)])
def test_a_private_key_is_hidden_when_the_diff_shows_either_end(shown):
    body = [noise(length) for length in range(60, 65)]
    key = ["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"]
    diff = redact(change("server.pem", "", "\n".join(key[shown])))
    assert HIDDEN in diff
    assert not [line for line in body if line in diff]


def test_a_changed_line_inside_a_long_password_is_hidden():
    old, new = (f'password = """\n{word}\n"""' for word in ("hunter", "gatherer"))
    assert f"-{HIDDEN}\n+{HIDDEN}\n" in redact(change("app.py", old, new))


def test_the_end_of_a_long_password_is_hidden_above_a_change():
    rows = ["--- a/x.py", "+++ b/x.py", '@@ -2,2 +2,3 @@ password = """', " hunter", ' """', "+x"]
    assert redact("\n".join(rows)).endswith(f"@@\n {HIDDEN}\n {HIDDEN}\n+x\n")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("app.py", 'api_key = os.environ["API_KEY"]'),
        ("app.py", 'api_key = os.getenv("API_KEY", "")'),
        ("app.py", 'token = response.json()["access_token"]'),
        ("app.py", 'password = input("Password: ") or ask("Once more")'),
        ("app.py", 'token = db.execute("SELECT token FROM logins")'),
        ("app.py", 'password: str = Field(description="At least 8 letters")'),
        ("app.py", 'def login(password: str, role="admin"): ...'),
        ("app.py", 'headers = {"Authorization": f"Bearer {token}", "Accept": "text/html"}'),
        ("app.py", 'url = "/reset?token=" + token + "&next=home"'),
        ("app.py", 'token_type, tokenizer = "access", "gpt2"'),
        ("app.py", 'if not token:\n    raise ValueError("Log in first.")'),
        ("app.py", 'self.password = password.encode("latin1")'),
        ("README.md", "Pass `api_key=None` or `token=`, as `login` does.\nThen `run` it."),
        ("app.py", 'class Credentials:\n    """Who may log in."""'),
        ("app.py", "# The token: it lasts an hour."),
        ("app.yml", "max_tokens: 4096\ntoken: ${{ secrets.TOKEN }}\npassword:\nuser: admin"),
        (".env.example", "API_KEY=\nMODEL=local"),
    ],
)
def test_ordinary_code_is_not_reported_as_a_secret(path, code):
    assert not is_reported(change(path, "", code))


def test_only_the_statement_is_hidden_and_the_rules_still_read_it():
    code = 'def login(password: str):\n    token = eval("x")\n    log("in")\n    token = password'
    diff = change("app.py", "", code)
    assert redact(diff) == diff.replace(' eval("x")', HIDDEN)
    assert [place for place, _ in findings("security", parse(diff))] == ["app.py:2"]


def test_a_secret_in_the_diff_or_around_it_reaches_no_request_or_trace(monkeypatch, capsys):
    diff = "Subject: Use hunter2\n\n" + change("app.py", "", 'api_key: str = "hunter2"')
    diff = diff.replace(" @@\n", ' @@ PASSWORD = "hunter2"\n')  # As git does.
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(diff.encode()), encoding="utf-8"))
    with use_model(model := ScriptedModel(["Fine."] * 3)):
        assert main(["-", "--trace"]) == 1
    assert "api_key:" in model.requests[0].messages[0].text
    assert "hunter2" not in repr(model.requests) + "".join(capsys.readouterr())


def test_nothing_is_sent_without_the_scanner(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "kingfisher_sdk", None)
    monkeypatch.setattr(redaction, "_scanner", redaction._scanner.__wrapped__)
    with use_model(model := ScriptedModel([])):
        assert main(["--example"]) == 2
    assert "requirements.txt" in capsys.readouterr().err
    assert not model.requests
