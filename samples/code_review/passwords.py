"""Find what is assigned to names such as `password` and `api_key`, in code and in settings.

To hide too much costs little, so the whole statement is hidden. To report too much fails a build,
so only a value that is plainly written there is reported.
"""

import re
from collections.abc import Iterator

CODE = re.compile(r"\.(pyi?|ipynb|[cm]?[jt]sx?|go|rs|java|kt|cs|c|h|cpp|rb|php|swift|tf)$")
NAME = r"""(?: pass(?:word|wd|phrase) | (?<![a-z])(?:pass|pwd|pw)(?![a-z]) | secret(?!ar)
    | token(?!s|i[sz]) | credential | authorization
    | (?:api|access|account|auth|encryption|license|master|private|signing)[_.-]?key )
    (?! [\w-]{0,40}(?:ur[li]|endpoint|path|file|dir|name|type|label|field|header|prompt|env|[_-]id
        |ttl|count|limit|length|size|expiry|seconds|minutes|usage|budget)\b ) [\w-]{0,40}"""
ASSIGNMENT = re.compile(
    rf"""{NAME} (?: ["']?\s+value | ["']?\]? (?:\[\d*\] | [ ]string | (?:,[ ]\w+)+[ ])? )
      [ \t\xa0]* (?: [!?|]*[=:>]+ | \|\| | \?\? )
    | (?:env|get|set|put|define|config)\w{{0,20}}\(["'][\w.-]{{0,40}}?{NAME}["'],  # getenv("PW",
    | (?:^ENV[ ]|[ ]--)[\w-]{{0,40}}?{NAME}[ ](?!-)                                # --password""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
IN_TEXT = re.compile(r"""^\s*(#|//)\s*\w*$|["'][^"']*([;?&]|--|%env )$""")
LINE = r"""(?:\"{3}[\s\S]*?(?:\"{3}|\Z)|'{3}[\s\S]*?(?:'{3}|\Z)|\\\n|.)*"""
OPENING_STRING = r"""(?:(?<==)"[^"]*"|\s*`[^`]*`)?"""  # In .env and JavaScript, it may span lines.
# A string, perhaps after a type or as a default, that is no template.
LITERAL = re.compile(
    r"""(?: [^=,\n]{0,80}(?:\[.{0,80}\])?[ ]= | .{0,80}(?:\bor|\|\||Secret\w*\()
          | .{0,80}\bget(?:env)?\([^,\n]{0,80}, )?? [^\S\n]* (?:[(\[\\]\s*)* [bfru]{0,2}
        (?:\"{3}\s*|'{3}\s*|["']|(?<!or[ ])`\n?) (?!\{|\$[{(A-Z]|<|(?:Bearer|Basic)\b[ ]?["'{$])
        (?P<value>[^\s"'`),.+](?:[^"'`\n]|(?<=\w)'(?=\w)){3,})""",
    re.VERBOSE,
)
SETTING = re.compile(
    r"""(?i)[ \t]*(?:[|>][+-]?\s+)?["']?(?!(?:true|false|null|none|read|write|inherit)\b)"""
    r"""(?![${<%+,)])(?P<value>[^\s"']{4,})"""
)


def named_secrets(code: str, path: str) -> Iterator[tuple[int, int, bool]]:
    """Where each starts and ends, and whether it is surely a secret."""
    end = 0
    for name in ASSIGNMENT.finditer(code):
        before = code[code.rfind("\n", 0, name.start()) + 1 : name.start()]
        # In code, a value with no quotes is a variable, unless it is in a comment or a string.
        is_text = not CODE.search(path) or IN_TEXT.search(before[-200:])
        plain = SETTING.match(code, name.end()) if is_text else None
        if sure := LITERAL.match(code, name.end()) or plain:
            yield *sure.span("value"), True
        if name.end() >= end:  # The statement goes on in the lines that are indented further.
            goes_on = rf"\n+[ \t]{{{len(before) - len(before.lstrip()) + 1}}}"
            if not is_text:  # But not in a function's body; and in any line that is a string.
                goes_on = rf"""(?<!:)(?<!\) \{{){goes_on}|\n[ \t]*(?=["'][^"'])"""
            statement = re.compile(f"{OPENING_STRING}{LINE}(?:(?:{goes_on}){LINE})*")
            rest = statement.match(code, name.end())
            if rest and (is_text or re.search("[\"'`]", rest[0])):
                end = rest.end()
                yield name.end(), end, False
