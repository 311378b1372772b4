"""The library's messages name options the Python way; on the command line they are flags."""

import ast
import re
import shlex
from functools import cache

from likewise.cli.options import Filters, Fitting, Person, Reading, flags_of

# A keyword and the Python value after it, if any. Quoted text and a flag's own value are passed over.
_KEYWORD = re.compile(
    r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*") | --[a-z-]+[ ]\w+=
      | (?<![\w(-])(?P<name>[a-z_]+)=
        (?P<value>\{[^{}]*\} | \([^()]*\) | \[[^\[\]]*\] | "[^"\n]*" | '[^'\n]*' | -?\d+(?:\.\d+)? | \w+)?""",
    re.VERBOSE,
)
_OTHER_KEYWORDS = ("split", "test", "holdout", "max_users", "budget", "trials", "metric", "store")


@cache
def _flags() -> dict[str, str]:
    flags = {name: "--" + name.replace("_", "-") for name in _OTHER_KEYWORDS}
    for group in (Person, Filters, Fitting, Reading):
        flags |= {name.removesuffix("_column"): flag for name, flag in flags_of(group).items()}
    return flags


def with_flags(message: str) -> str:
    """`like_at=4` becomes `--like-at 4`, and `roles={"a": "tags"}` becomes `--role a=tags`."""
    return _KEYWORD.sub(_reworded, message)


def _reworded(match: re.Match[str]) -> str:
    if (flag := _flags().get(match["name"])) is None:
        return match[0]
    if (written := match["value"]) is None:
        return flag
    try:
        value = ast.literal_eval(written)
    except (ValueError, SyntaxError):
        return f"{flag} {written.strip('()[]{}').replace(', ', ',').replace(': ', '=')}"
    if isinstance(value, bool):
        return flag if value else f"{flag} none" if flag.endswith("-column") else flag.replace("--", "--no-")
    if isinstance(value, dict):
        values = [f"{key}={one}" for key, one in value.items()]
    elif isinstance(value, list):
        values = list(map(str, value))
    else:
        values = [",".join(map(str, value)) if isinstance(value, tuple) else str(value)]
    return " ".join(f"{flag} {shlex.quote(one.replace('Ellipsis', '...'))}" for one in values)
