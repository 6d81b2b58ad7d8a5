"""Release 0.1.0 as tests/release/record.py packed it: its pages, examples, profiles and boards."""

import json
import tarfile

from support import ROOT

_ARCHIVE = ROOT / "tests" / "release" / "0.1.0.tar.xz"


def unpack(folder, state=None):
    """Write its files into a folder; of the virtual boards, only the one named."""

    def is_wanted(member):
        return not member.name.startswith("./states") or f"/{state}/" in member.name

    with tarfile.open(_ARCHIVE) as archive:
        archive.extractall(folder, filter(is_wanted, archive), filter="data")


def read(name):
    with tarfile.open(_ARCHIVE) as archive:
        return archive.extractfile(f"./{name}").read().decode()


RECORDED = json.loads(read("recorded.json"))
