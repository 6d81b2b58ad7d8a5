"""Says what a file is when it is not the model that it was taken for."""

from ml.source import Source

_DOWNLOAD = "download the raw file"
_CONVERT = "convert it to .tflite"
_SIGNATURES = (
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the real file with `git lfs pull`"),
    (b"PK\x03\x04", "a zip archive", "unpack it, or convert a Keras or PyTorch model to .tflite"),
    (b"\x1f\x8b", "a gzip archive", "unpack it"),
    (b"\x89HDF", "a Keras HDF5 model", _CONVERT),
    (b"\x80\x02", "a PyTorch checkpoint", _CONVERT),
    (b"\x89PNG", "a PNG picture", "give the model's path"),
    (b"\xff\xd8\xff", "a JPEG picture", "give the model's path"),
)


def describe(source: Source) -> str:
    return recognise(source) or "it lacks the identifier TFL3 at byte 4; export it again"


def recognise(source: Source) -> "str | None":
    """What the file looks like and what to do about it, or None for unknown binary data."""
    head = source.read(0, min(source.size, 256))
    if not head:
        return "it is empty; copy it again"
    if not any(head):
        return "it starts with nothing but zeros; copy it again"
    kind = _kind(head)
    if kind:
        return "it looks like %s; %s" % kind
    if source.size < 8:
        return "it is truncated to %d bytes; copy it again" % source.size
    return None


def _kind(head: bytes) -> "tuple[str, str] | None":
    for signature, kind, remedy in _SIGNATURES:
        if head.startswith(signature):
            return kind, remedy
    # ONNX has no signature: it opens with its version in protobuf, then one of its next fields.
    if len(head) > 2 and head[0] == 8 and head[1] < 32 and head[2] in (0x12, 0x1A, 0x28, 0x3A):
        return "an ONNX model", _CONVERT
    if all(byte >= 32 or byte in (9, 10, 13) for byte in head):
        text = head.lower()
        if b"<html" in text or b"<!doctype" in text or text.lstrip().startswith(b"<"):
            return "an HTML page", _DOWNLOAD
        return "text", "give the path of the model itself"
    return None
