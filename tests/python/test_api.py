"""The comparison of the public surface with its baselines, on a small surface that each test changes."""

import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.api import baseline, c, command, java, rust
from tools.shell import Failure, run

HEADER = """
#include <stddef.h>
#include <stdint.h>
enum PlinthColour { PLINTH_COLOUR_RED = 0, PLINTH_COLOUR_BLUE = 1, };
typedef uint64_t PlinthHandle;
typedef void (*PlinthRelease)(void *context);
typedef struct { size_t size; uint8_t flag; uint64_t rows; } PlinthOptions;
typedef struct { uint64_t offset; } PlinthRange;
int plinth_open(const PlinthOptions *options, PlinthHandle *file);
"""

LIBRARY = """
package dev.plinth;
public class Shape {
  public static final int MOST = 7;
  public enum Kind { ROUND, FLAT }
  public interface Sink { void write(); }
  static final class Hidden { public void run() {} }
  public long area(int scale) { return scale; }
  public void draw() {}
  String setting = "spark.plinth.enabled";
}
"""

CRATE = """
#[non_exhaustive] #[derive(PartialEq)] pub enum Kind { Round, Flat { sides: u8 } }
pub enum Side { Left, Right }
#[derive(Clone)] pub struct Shape { pub sides: u8, hidden: u8 }
impl Shape { pub fn area(&self, scale: u32) -> u64 { 0 } }
pub fn draw(shape: Shape) {}
"""

HELP = """
Usage: plinth cat [OPTIONS] <FILE>

Options:
      --limit <N>        Print at most this many rows
      --format <FORMAT>  What to print [default: table] [possible values: table, arrow]
  -h, --help             Print help
"""


def changed(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


class ApiTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(TemporaryDirectory()))
        self.baseline = self.folder / "baseline.txt"
        self.promise = baseline.Promise(docs=HEADER + LIBRARY + CRATE + HELP, upgrade_steps="")

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def of_c(self, old: str = "", new: str = "") -> list[str]:
        return c.surface(self.write("plinth.h", HEADER.replace(old, new)))

    def of_java(self, changes: dict[str, str]) -> list[str]:
        self.write("Shape.java", changed(LIBRARY, changes))
        return java.surface(self.folder) + java.settings(self.folder)

    def of_rust(self, changes: dict[str, str]) -> list[str]:
        with TemporaryDirectory() as pages:
            run("rustdoc", self.write("shapes.rs", changed(CRATE, changes)), "--out-dir", pages)
            return rust.surface(Path(pages, "shapes"))

    def lost(self, lines: list[str]) -> str:
        """The message with which both the check and the update refuse a surface."""
        before = self.baseline.read_text()
        message = next(baseline.problems(self.baseline, lines, self.promise))
        self.assertIn("breaks the programs", message)
        with self.assertRaisesRegex(Failure, "breaks the programs"):
            baseline.update(self.baseline, lines, self.promise)
        self.assertEqual(self.baseline.read_text(), before)
        return message

    def expect_addition(self, lines: list[str], added: str) -> None:
        (message,) = baseline.problems(self.baseline, lines, self.promise)
        self.assertIn("run ./dev api", message)
        self.assertIn(added, message)

    def test_changes_to_c_are_breaks(self) -> None:
        baseline.update(self.baseline, self.of_c(), self.promise)
        for old, new, lost in [
            ("plinth_open", "plinth_start", "function plinth_open(const PlinthOptions *, PlinthHandle *) -> int"),
            ("const PlinthOptions *", "PlinthOptions *", "function plinth_open"),
            ("BLUE = 1", "BLUE = 2", "PLINTH_COLOUR_BLUE = 1"),
            ("uint64_t PlinthHandle", "uint32_t PlinthHandle", "typedef uint64_t PlinthHandle"),
            ("void *context", "void *context, int why", "(*PlinthRelease)(void *)"),
            ("uint8_t flag;", "uint8_t flag; uint8_t in_padding;", "uint64_t rows, at byte 16"),
            ("uint64_t offset;", "uint64_t offset; uint64_t length;", "struct PlinthRange: 8 bytes"),
        ]:
            with self.subTest(new):
                self.assertIn(lost, self.lost(self.of_c(old, new)))

    def test_additions_to_c_must_be_recorded(self) -> None:
        baseline.update(self.baseline, self.of_c(), self.promise)
        self.assertEqual([*baseline.problems(self.baseline, self.of_c("*file", "*renamed"), self.promise)], [])
        self.expect_addition(self.of_c("BLUE = 1,", "BLUE = 1, PLINTH_COLOUR_GREEN = 2,"), "GREEN = 2")
        grown = self.of_c("uint64_t rows;", "uint64_t rows; uint64_t bytes;")
        self.expect_addition(grown, "uint64_t bytes, at byte 24")
        baseline.update(self.baseline, grown, self.promise)
        self.assertEqual([*baseline.problems(self.baseline, grown, self.promise)], [])

    def test_what_the_docs_do_not_show_may_change_once_it_is_recorded(self) -> None:
        baseline.update(self.baseline, self.of_java({}), self.promise)
        lines = self.of_java({"draw()": "paint()", "int scale": "long scale"})
        self.promise = baseline.Promise(docs="`shape.area(2)` redraws", upgrade_steps="")
        self.assertEqual(self.lost(lines).splitlines()[1:], ["  - Shape: public long area(int)"])

        self.promise = baseline.Promise(self.promise.docs, upgrade_steps="`area` takes a long")
        self.expect_addition(lines, "  - Shape: public void draw()")
        baseline.update(self.baseline, lines, self.promise)
        self.assertEqual([*baseline.problems(self.baseline, lines, self.promise)], [])

    def test_a_sized_struct_may_not_end_in_padding(self) -> None:
        with self.assertRaisesRegex(Failure, "PlinthOptions ends in padding"):
            self.of_c("uint64_t rows;", "uint64_t rows; uint32_t half;")

    def test_the_exports_are_the_headers_functions(self) -> None:
        def check(*functions: str) -> None:
            source = self.write("library.c", "".join(f"void {name}(void) {{}}" for name in functions))
            run("cc", "-shared", source, "-o", self.folder / "library.so")
            c.check_exports(self.write("plinth.h", HEADER), self.folder / "library.so")

        check("plinth_open", "Java_dev_plinth_Native_close")
        with self.assertRaisesRegex(Failure, "does not declare: inflate"):
            check("plinth_open", "inflate")
        with self.assertRaisesRegex(Failure, "does not export .*: plinth_open"):
            check("Java_dev_plinth_Native_close")

    def test_changes_to_java_are_breaks_and_additions_are_not(self) -> None:
        baseline.update(self.baseline, self.of_java({}), self.promise)
        breaks = {
            "public class": "public final class",
            "= 7": "= 8",
            "ROUND, ": "",
            "void write();": "void write(); void flush();",
            "int scale": "long scale",
            "draw()": "draw() throws Exception",
            "plinth.enabled": "plinth.on",
        }
        self.assertEqual(
            self.lost(self.of_java(breaks)).splitlines()[1:],
            [
                "  - Shape$Kind: public static final Shape$Kind ROUND",
                "  - Shape$Sink: has 1 abstract methods",
                "  - Shape: public class",
                "  - Shape: public long area(int)",
                "  - Shape: public static final int MOST = 7",
                "  - Shape: public void draw()",
                "  - setting spark.plinth.enabled",
            ],
        )
        additions = {
            "class Shape": "class Shape implements Cloneable",
            "void write();": "void write(); default void flush() {}",
            "void run()": "void walk()",
        }
        self.expect_addition(self.of_java(additions), "Shape$Sink: public default void flush()")

    def test_changes_to_rust_are_breaks_and_additions_are_not(self) -> None:
        baseline.update(self.baseline, self.of_rust({}), self.promise)
        breaks = {
            "{ sides: u8 }": "{ sides: u16 }",
            "Left, Right": "Left, Right, Top",
            "#[derive(Clone)]": "",
            "hidden: u8": "hidden: std::cell::Cell<u8>",
            "scale: u32": "scale: u64",
            "pub fn draw": "pub unsafe fn draw",
        }
        self.assertEqual(
            self.lost(self.of_rust(breaks)).splitlines()[1:],
            [
                "  - Kind: Flat sides: u8",
                "  - Shape: impl Clone for Shape",
                "  - Shape: impl Sync for Shape",
                "  - Shape: pub fn area(&self, u32) -> u64",
                "  - Side: has 2 variants and fields",
                "  - draw: pub fn draw(Shape)",
            ],
        )
        additions = {"Round,": "Round, Long,", "hidden": "pub corners: u8, hidden", "scale": "zoom"}
        self.expect_addition(self.of_rust(additions), "+ Kind: Long\n  + Shape: corners: u8")

    def test_changes_to_the_command_are_breaks_and_additions_are_not(self) -> None:
        def of_help(changes: dict[str, str]) -> list[str]:
            return [*command.facts(changed(HELP, changes))]

        baseline.update(self.baseline, of_help({}), self.promise)
        breaks = {"] <FILE>": "] --size <N> <FILE>", "--limit <N>": "--limit", ", arrow": "", "-h,": "   "}
        self.assertEqual(
            self.lost(of_help(breaks)).splitlines()[1:],
            ["  - --format arrow", "  - --limit _", "  - -h", "  - usage cat [OPTIONS] _"],
        )
        self.expect_addition(of_help({"arrow": "arrow, csv", "FILE": "IN", "Print": "Show"}), "+ --format csv")
