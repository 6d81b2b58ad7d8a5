"""What counts as a clean refusal, as against an accident."""

import dis


def is_clean(error):
    """Whether a `raise` statement made it, on one line.

    Python makes ValueErrors of its own too, as for "negative shift count". Those are accidents,
    and stay so when another error passes their words on.
    """
    trace = error.__traceback__
    while trace.tb_next:
        trace = trace.tb_next
    if dis.opname[trace.tb_frame.f_code.co_code[trace.tb_lasti]] != "RAISE_VARARGS":
        return False
    cause = error.__context__
    if cause and str(cause) and str(cause) in str(error) and not is_clean(cause):
        return False
    return str(error).strip() != "" and "\n" not in str(error)
