"""One file through objcopy's steps, in order. strip takes the same ones."""

from typing import Final

from ourocc.binutils import flat, formats, sections, stripping, symbols
from ourocc.binutils.model import Image, ToolError, number
from ourocc.binutils.reading import read_image
from ourocc.binutils.request import Request
from ourocc.binutils.writing import write_image

FLAT_FORMATS: Final = ("binary", "ihex")


def load(path: str, data: bytes, request: Request) -> Image:
    source = request.last("input-target")
    if source in FLAT_FORMATS:
        return flat.read_binary(path, data) if source == "binary" else flat.read_hex(data)
    image = read_image(data)
    if source and not formats.is_in_format(image, source):
        raise ToolError(f"it is not in the format {source}")
    return image


def copy(image: Image, request: Request) -> list[bytes]:
    result = request.last("output-target", request.last("input-target"))
    stripping.remove_sections(image, request)
    sections.add_sections(image, request)
    sections.change_sections(image, request)
    if result in FLAT_FORMATS:
        return _flatten(image, request, result)
    moves = sections.ADDRESS_OPTIONS if image.segments else "change-section-lma"
    if option := request.choice("gap-fill pad-to " + moves):
        raise ToolError(f"for this file, --{option} is supported only with -O binary or -O ihex")
    symbols.rename_symbols(image, request)
    stripping.remove_symbols(image, request)
    symbols.rebind_symbols(image, request)
    symbols.add_symbols(image, request)
    if result:
        formats.convert(image, result, request.last("binary-architecture"))
    compression = request.last("compress-debug-sections")
    if compression == "none":
        sections.decompress(image)
    elif compression:
        sections.compress_debugging(image)
    return write_image(image)


def _flatten(image: Image, request: Request, result: str) -> list[bytes]:
    given = request.last("gap-fill")
    fill = number(given) & 255 if given else 0 if result == "binary" else -1
    runs = flat.loaded_runs(image, fill, number(request.last("pad-to", "0")))
    return flat.write_binary(runs) if result == "binary" else flat.write_hex(runs, image.entry)
