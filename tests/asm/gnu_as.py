"""Assemble with both ourocc and GNU as, and describe objects so that they can be compared."""

import itertools
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from ourocc.asm.object_streamer import ObjectStreamer
from ourocc.asm.options import Options
from ourocc.base.diagnostics import Diagnostics
from ourocc.base.render import render
from ourocc.base.source import Sources
from ourocc.targets.x86.assembler import X86Machine

needs_gnu_as = pytest.mark.skipif(not shutil.which("as"), reason="GNU as is not installed")


def assemble(text, bits=64, arguments=()):
    """The object, empty on error, and the diagnostics' text."""
    diagnostics = Diagnostics(Sources())
    streamer = ObjectStreamer(X86Machine(bits), diagnostics, Options(list(arguments)))
    streamer.assemble_file("t.s", text if isinstance(text, bytes) else text.encode())
    return streamer.finish(), render(diagnostics)


def gnu_assemble(text, bits=64, arguments=()):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "t.o")
        command = ["as", f"--{bits}", "-mx86-used-note=no", *arguments, "-o", output]
        data = text if isinstance(text, bytes) else text.encode()
        done = subprocess.run(command, input=data, capture_output=True)
        return output.read_bytes() if done.returncode == 0 else b"", done.stderr.decode()


def describe(data):
    """Each section and symbol of an object, free of the order and offsets in the file."""
    wide = data[4] == 2
    table, count, names_index = struct.unpack_from("<40xQ12xHH" if wide else "<32xI12xHH", data)
    record = struct.Struct("<IIQQQQIIQQ" if wide else "<10I")
    first = record.unpack_from(data, table)
    count, names_index = count or first[5], first[6] if names_index == 0xFFFF else names_index
    headers = [record.unpack_from(data, table + record.size * n) for n in range(count)]

    def content(index):
        _, kind, _, _, offset, size, *_ = headers[index]
        return size if kind == 8 else data[offset : offset + size]

    def string(index, offset):
        start = headers[index][4] + offset
        return data[start : data.index(0, start)].decode("latin-1")

    names = [string(names_index, header[0]) for header in headers]
    result, symbols = {}, []
    wide_indices = content(names.index(".symtab_shndx")) if ".symtab_shndx" in names else b""
    if ".symtab" in names:
        index = names.index(".symtab")
        for fields in struct.iter_unpack("<IBBHQQ" if wide else "<IIIBBH", content(index)):
            order = range(6) if wide else (0, 3, 4, 5, 1, 2)
            name, info, other, section, value, size = (fields[n] for n in order)
            if section == 0xFFFF:
                where = names[struct.unpack_from("<I", wide_indices, 4 * len(symbols))[0]]
            else:
                where = names[section] if section < 0xFF00 else section
            name = where if info == 3 else string(headers[index][6], name)
            if name.startswith(".L") and info < 16:
                name = f"{where}:{value}"
            elif name and info != 3 and name != "_GLOBAL_OFFSET_TABLE_":
                result[f"symbol {name}"] = (info, other, where, value, size)
            symbols.append(name)
    for index, (_, kind, flags, _, _, _, link, info, alignment, entry) in enumerate(headers):
        key, value = names[index], content(index)
        if kind in (0, 2, 3, 18):
            continue
        if kind in (4, 9):
            records = struct.iter_unpack("<QQq" if wide else "<II", value)
            shift = 32 if wide else 8
            value = sorted((at, n & 255, symbols[n >> shift], *rest) for at, n, *rest in records)
        elif kind == 17:
            flag, *members = struct.unpack(f"<{len(value) // 4}I", value)
            key, value = f"group {symbols[info]}", (flag, sorted(names[n] for n in members))
        while key in result:
            key += "'"
        result[key] = (kind, flags, alignment, entry, names[link], value)
    return result


def assert_same(text, bits=64, arguments=(), ignored=()):
    ours, complaints = assemble(text, bits, arguments)
    theirs, their_complaints = gnu_assemble(text, bits, arguments)
    assert theirs, their_complaints
    assert ours, complaints
    ours, theirs = describe(ours), describe(theirs)
    for key in sorted({*ours, *theirs} - {*ignored}):
        assert ours.get(key) == theirs.get(key), (key, ours.get(key), theirs.get(key))


def assert_same_lines(lines, bits=64, directive=""):
    """Each line is an instruction. Those that differ are named."""
    text = "\n".join([directive, *[f"i{n}: {line}" for n, line in enumerate([*lines, ""])], ""])
    encodings = []
    for data, complaints in (gnu_assemble(text, bits, ["-W"]), assemble(text, bits, ["-W"])):
        assert data, complaints
        parts = describe(data)
        starts = [parts[f"symbol i{n}"][3] for n in range(len(lines) + 1)]
        encodings.append([parts[".text"][-1][a:b].hex() for a, b in itertools.pairwise(starts)])
    wrong = [
        f"{line}: {b}, not {a}" for line, a, b in zip(lines, *encodings, strict=True) if a != b
    ]
    assert not wrong, "\n".join(wrong)
