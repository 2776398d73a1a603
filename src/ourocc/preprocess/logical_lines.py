"""The first two phases of translation, done once a file so that the lexer never sees them."""

from typing import Final

from librt.strings import BytesWriter
from librt.vecs import append, vec
from mypy_extensions import i64

TRIGRAPH_ENDINGS: Final = b"=(/)'<!>-"
TRIGRAPH_MEANINGS: Final = b"#[\\]^{|}~"


def logical_lines(data: bytes, trigraphs: bool) -> tuple[bytes, vec[i64]]:
    """`data` with plain newlines, the last line's too, and with continued lines joined.

    Also returns the offsets of the joints, from which physical lines can be worked out again.
    """
    data = data.removeprefix(b"\xef\xbb\xbf")
    if data.find(b"\r") >= 0:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if trigraphs and b"??" in data:
        for ending, meaning in zip(TRIGRAPH_ENDINGS, TRIGRAPH_MEANINGS, strict=True):
            data = data.replace(b"??" + bytes([ending]), bytes([meaning]))
    if not data.endswith(b"\n"):
        data += b"\n"
    splices = vec[i64]()
    joined = BytesWriter()
    copied: i64 = 0
    backslash: i64 = data.find(b"\\")
    while backslash >= 0:
        after = backslash + 1
        while data[after] == ord(" ") or data[after] == ord("\t"):
            after += 1
        if data[after] == ord("\n"):
            joined.write(data[copied:backslash])
            splices = append(splices, len(joined))
            copied = after + 1
        backslash = data.find(ord("\\"), after)
    if copied == 0:
        return data, splices
    joined.write(data[copied:] or b"\n")
    return joined.getvalue(), splices
