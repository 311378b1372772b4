"""Writing a file so that it is either all new or all old, whatever goes wrong."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from likewise.errors import LikewiseError


@contextmanager
def replacing(path: str | os.PathLike[str], error: type[LikewiseError] = LikewiseError) -> Iterator[Path]:
    """Gives an empty draft file, which takes the place of `path` if the block ends well."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".likewise-{secrets.token_hex(6)}.part")
    try:
        if target.exists() and not target.is_file():
            raise error(f"Cannot write {path}: it is a folder or a device. Name a file.")
        draft.touch(exist_ok=False)
        try:
            if target.exists():  # a private file stays private
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as failure:
        raise error(f"Cannot write {path}: {failure.strerror or failure}. Nothing was changed.") from failure
