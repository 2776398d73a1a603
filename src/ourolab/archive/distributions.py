"""The flags with which distributions build their packages on x86-64."""

SPECS_FOLDER = "/usr/lib/rpm/redhat"
# Fedora's files have these effects. Its fourth loads annobin, which Debian's GCC lacks.
SPECS = {
    "redhat-hardened-cc1": (
        "*cc1_options:\n+ %{!r:%{!fpie:%{!fPIE:%{!fpic:%{!fPIC:%{!fno-pic:-fPIE}}}}}}\n\n"
        "*cpp_options:\n+ %{!r:%{!fpie:%{!fPIE:%{!fpic:%{!fPIC:%{!fno-pic:-fPIE}}}}}}\n"
    ),
    "redhat-hardened-ld": "*self_spec:\n+ %{!static:%{!shared:%{!r:-pie}}}\n",
    "redhat-package-notes": '*link:\n+ --package-metadata={\\"type\\":\\"rpm\\"}\n',
}

_FORMAT = "-Wformat -Werror=format-security"
_FRAME_POINTERS = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
_FAT_LTO = "-flto=auto -ffat-lto-objects"
_PREFIX_MAP = "-ffile-prefix-map=/build/tree=."
_DEBIAN = (
    f"-g -O2 -Werror=implicit-function-declaration {_PREFIX_MAP} -fstack-protector-strong"
    f" -fstack-clash-protection {_FORMAT} -fcf-protection"
)

# CPPFLAGS, CFLAGS and LDFLAGS
DISTRIBUTIONS = {
    "debian": ("-Wdate-time -D_FORTIFY_SOURCE=2", _DEBIAN, "-Wl,-z,relro"),
    "ubuntu": (
        "-Wdate-time -D_FORTIFY_SOURCE=3",
        f"{_DEBIAN} {_FRAME_POINTERS} {_FAT_LTO}",
        f"-Wl,-Bsymbolic-functions {_FAT_LTO} -Wl,-z,relro",
    ),
    "fedora": (
        "",
        f"-O2 {_FAT_LTO} -fexceptions -g -grecord-gcc-switches -pipe -Wall -Werror=format-security"
        " -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS"
        f" -specs={SPECS_FOLDER}/redhat-hardened-cc1 -fstack-protector-strong -m64 -march=x86-64"
        " -mtune=generic -fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection"
        f" -mtls-dialect=gnu2 {_FRAME_POINTERS}",
        "-Wl,-z,relro -Wl,--as-needed -Wl,-z,pack-relative-relocs -Wl,-z,now"
        f" -specs={SPECS_FOLDER}/redhat-hardened-ld -Wl,--build-id=sha1"
        f" -specs={SPECS_FOLDER}/redhat-package-notes",
    ),
    "arch": (
        "",
        "-march=x86-64 -mtune=generic -O2 -pipe -fno-plt -fexceptions -Wp,-D_FORTIFY_SOURCE=3"
        f" {_FORMAT} -fstack-clash-protection -fcf-protection {_FRAME_POINTERS} -g {_PREFIX_MAP}"
        " -flto=auto",
        "-Wl,-O1 -Wl,--sort-common -Wl,--as-needed -Wl,-z,relro -Wl,-z,now"
        " -Wl,-z,pack-relative-relocs -flto=auto",
    ),
    "alpine": (
        "",
        f"-Os -fstack-clash-protection {_FORMAT} -fno-plt",
        "-Wl,--as-needed,-O1,--sort-common -Wl,-z,pack-relative-relocs",
    ),
}


def build_variables(distribution: str, more_flags: str) -> dict[str, str]:
    """What makes dpkg-buildflags give them. With no `distribution`, it keeps its own."""
    variables = {"DEB_CFLAGS_APPEND": more_flags, "DEB_LDFLAGS_APPEND": more_flags}
    if distribution:
        names = ("DEB_CPPFLAGS_SET", "DEB_CFLAGS_SET", "DEB_LDFLAGS_SET")
        variables.update(zip(names, DISTRIBUTIONS[distribution], strict=True))
    return variables
