"""The running gazeproof, packed as a wheel again, so that a project's image and workflows get this very code."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata, resources
from pathlib import Path

from gazeproof.scaffold.templates import PACKAGE, SHIPPED, read_templates, read_tree

WHEEL = b"Wheel-Version: 1.0\nGenerator: gazeproof\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def pack_wheel() -> tuple[str, bytes]:
    """Its file name and bytes. An installed package has no source tree to give a build backend."""
    installed = metadata.distribution("gazeproof")
    info = f"gazeproof-{installed.version}.dist-info"
    files = read_tree(PACKAGE, "gazeproof") | read_tree(
        Path(str(resources.files("gazeproof_audit"))), "gazeproof_audit"
    )
    files |= {f"{SHIPPED}/{name}": content for name, content in read_templates().items()}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{info}/WHEEL"] = WHEEL
    files = dict(sorted(files.items(), key=lambda file: (file[0].startswith(info), file[0])))
    record = "".join(_record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        for name, content in files.items():
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return f"gazeproof-{installed.version}-py3-none-any.whl", packed.getvalue()
