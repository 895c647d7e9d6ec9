"""What a C program relies on: functions, typedefs, enum values and the layouts of structs.

The patterns here know only the few forms of declaration that cbindgen writes.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.shell import Failure, output, run

ENUM = re.compile(r"enum (\w+) \{(.*?)\};")
STRUCT = re.compile(r"typedef struct \{(.*?)\} (\w+);")
FIELD = re.compile(r" ?([^;]*?) ?(\w+)(\[\d+\])?;")
FUNCTION = re.compile(r"(.*?) ?(plinth_\w+)(\(.*\))")
PARAMETER_NAME = re.compile(r"(?: |(?<=\*))\w+(?=,|\)$)")
JNI_PREFIX = "Java_dev_plinth_Native_"


def surface(header: Path) -> list[str]:
    text = declarations(header)
    lines = [f"enum {name}: {value.strip()}" for name, body in ENUM.findall(text) for value in body.split(",")[:-1]]
    lines += layouts(header, {name: FIELD.findall(body) for body, name in STRUCT.findall(text)})
    for statement in STRUCT.sub("", ENUM.sub("", text)).split(";")[:-1]:
        unnamed = PARAMETER_NAME.sub("", statement.strip())
        function = FUNCTION.fullmatch(unnamed)
        lines.append(f"function {function[2]}{function[3]} -> {function[1]}" if function else unnamed)
    return lines


def check_exports(header: Path, library: Path) -> None:
    """The library must export the header's functions, and besides them only the JNI ones, which are private."""
    symbols = output("nm", "--dynamic", "--defined-only", "--format=posix", library).splitlines()
    exported = {symbol.split()[0] for symbol in symbols if not symbol.startswith(JNI_PREFIX)}
    declared = set(re.findall(r"\b(plinth_\w+)\(", declarations(header)))
    if extra := exported - declared:
        raise Failure(f"{library} exports what {header.name} does not declare: {', '.join(sorted(extra))}")
    if missing := declared - exported:
        raise Failure(f"{library} does not export what {header.name} declares: {', '.join(sorted(missing))}")


def declarations(header: Path) -> str:
    """The header's own text as C11 sees it, on one line."""
    with TemporaryDirectory() as folder:
        alone = Path(folder, "alone.c")
        alone.write_text(re.sub(r"#include .*", "", header.read_text()))
        return " ".join(output("cc", "-std=c11", "-E", "-P", alone).split())


def layouts(header: Path, structs: dict[str, list[tuple[str, str, str]]]) -> Iterator[str]:
    """A struct that starts with its size may gain fields at its end. Any other has its size recorded, so it may not."""
    for struct, fields in structs.items():
        names = [name for _, name, _ in fields]
        places = [f"offsetof({struct}, {name})" for name in names]
        *offsets, last_size, size = evaluate(
            header, [*places, f"sizeof(({struct}){{0}}.{names[-1]})", f"sizeof({struct})"]
        )
        for index, ((c_type, name, length), offset) in enumerate(zip(fields, offsets, strict=True)):
            yield f"struct {struct}: field {index:02} is {c_type}{length} {name}, at byte {offset}"
        if names[0] != "size":
            yield f"struct {struct}: {size} bytes"
        elif offsets[-1] + last_size != size:
            raise Failure(f"{struct} ends in padding, where a later field would meet an older caller's stray bytes")


def evaluate(header: Path, sizes: list[str]) -> list[int]:
    prints = "".join(f'printf("%zu ", {size});' for size in sizes)
    with TemporaryDirectory() as folder:
        source, program = Path(folder, "sizes.c"), Path(folder, "sizes")
        source.write_text(f'#include <stdio.h>\n#include "{header}"\nint main(void) {{ {prints} }}')
        run("cc", "-std=c11", source, "-o", program)
        return [int(size) for size in output(program).split()]
