"""Which firmware release the emulated libraries follow."""

from host_sim.context import current


def is_4_7() -> bool:
    """Whether the running script asked for firmware 4.7. Otherwise it gets 5.0."""
    session = current()
    return session is not None and session.stock == "4.7"
