"""Keeping a download available until the browser has fetched it.

Streamlit deletes a file that was made on a click once any two script runs have ended, and progress
bars end several each second. A file that is also added under a name is kept until it is replaced.
"""

import io
import logging
from collections.abc import Callable
from threading import Timer
from uuid import uuid4

from streamlit import runtime

HOLD_S = 30
# Its one warning is that a thread belongs to no session, which is how these files outlast reruns.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True

Maker = Callable[[], bytes | str | io.BytesIO]


def held(make: Maker, media_type: str, file_name: str) -> bytes:
    """The content from `make`, which is then served for `HOLD_S` seconds whatever reruns."""
    made = make()
    if isinstance(made, io.BytesIO):
        made = made.getvalue()
    content = made.encode() if isinstance(made, str) else made
    # A file's address is a hash of its content, type and name, so this is the button's own file.
    files, slot = runtime.get_instance().media_file_mgr, uuid4().hex
    files.add(content, media_type, slot, file_name, is_for_static_download=True)
    release = Timer(HOLD_S, files.add, (b"", media_type, slot))
    release.daemon = True
    release.start()
    return content
