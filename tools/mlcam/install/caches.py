"""Works out the stored plans that a board is to hold, beside new models and those it has."""

from dataclasses import dataclass, field

from ml.model.loader import plan_path
from mlcam.device.remote import Fingerprint
from mlcam.install import stored
from mlcam.install.names import ROM, is_within
from mlcam.install.payload import is_model
from mlcam.install.plan import Plan
from mlcam.terminal import warn


@dataclass
class Caches:
    """Plans, by their paths on the board."""

    fresh: dict[str, bytes] = field(default_factory=dict)  # made just now
    kept: dict[str, bytes] = field(default_factory=dict)  # still good
    found: dict[str, Fingerprint] = field(default_factory=dict)  # what the fresh ones replace
    outdated: list[str] = field(default_factory=list)  # their models are replaced or gone

    def blobs(self, firmware_room: int = 0) -> set[str]:
        """Those that the plans name, but for models that OpenMV's runtime loads in that room."""
        plans = (self.fresh | self.kept).values()
        ours = [plan for plan in plans if not stored.suits_firmware(plan, firmware_room)]
        return {name for plan in ours for name in stored.blobs_of(plan)}

    def within(self, in_rom: bool) -> dict[str, bytes]:
        """The fresh ones for `/rom`, or those for the disk."""
        return {path: data for path, data in self.fresh.items() if is_within(path, ROM) == in_rom}

    def claim(self, plan: Plan) -> None:
        """A plan is a cache, so one that is damaged or was copied by hand may be overwritten."""
        for path, found in self.found.items():
            plan.record.adopt(path, found)


def survey(plan: Plan, files: dict[str, bytes]) -> Caches:
    """For a deploy of these files, which are given by their paths on the board."""
    remote, record, caches = plan.remote, plan.record, Caches()
    for model in dict.fromkeys(filter(is_model, [*files, *record.files])):
        path = plan_path(model)
        if path in files or path in caches.fresh or path in caches.kept:
            continue
        old = remote.read(path)
        if old is not None and not _is_cache(plan, path, old):
            warn(f"{model} gets no stored plan, as {path} is another file; rename that one")
            continue
        # During a deploy a file has two digests, so a cut may have come before its plan.
        is_settled = model not in files and len(record.files[model]) == 1
        if is_settled and old and stored.is_current(old) and remote.kind(model):
            caches.kept[path] = old
            continue
        data = files[model] if model in files else _deployed(plan, model)
        if made := data and stored.make(data):
            caches.fresh[path] = made
            caches.found |= {} if old is None else {path: Fingerprint.of(old)}
        is_changed = not data or not record.owns(model, Fingerprint.of(data))
        if old is not None and is_changed and path in record.files and not is_within(path, ROM):
            caches.outdated.append(path)
    return caches


def _is_cache(plan: Plan, path: str, data: bytes) -> bool:
    was_damaged = path in plan.record.files and not plan.record.owns(path, Fingerprint.of(data))
    return stored.is_plan(data) or was_damaged


def _deployed(plan: Plan, path: str) -> bytes | None:
    """A model's bytes, if it is still the one that mlcam put there."""
    found = plan.remote.fingerprint(path)
    return plan.remote.read(path) if found and plan.record.owns(path, found) else None
