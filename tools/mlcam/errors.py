"""How a subcommand fails."""


class CommandError(Exception):
    """An expected failure. Its message names the thing at fault and the next step."""
