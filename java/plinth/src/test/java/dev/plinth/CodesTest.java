package dev.plinth;

import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An enum crosses to native code as its ordinal, so its constants must stay in the order of plinth.h. */
class CodesTest {
  @ParameterizedTest
  @CsvSource({
    "Annotation$Kind, ANNOTATION, 1",
    "ChunkStatus, CHUNK_STATUS, 0",
    "Codec$Kind, CODEC_KIND, 0",
    "Column$Role, BUFFER_ROLE, 0",
    "DataType$Kind, TYPE_KIND, 0",
    "DataType$Unit, TIME_UNIT, 0",
    "Encoding, ENCODING, 1",
    "Expr$Operator, OPERATOR, 0",
    "Join$Kind, JOIN_KIND, 0",
    "Leaf$PhysicalType, PHYSICAL_TYPE, 0",
    "Match, MATCH, 0",
    "Scalar$Kind, SCALAR_KIND, 0",
    "Split$Kind, SPLIT_KIND, 0"
  })
  void anEnumHasTheHeadersValues(String inJava, String prefix, int firstCode) throws Exception {
    String header = Files.readString(Path.of("rust/plinth-ffi/include/plinth.h"));
    var values = Pattern.compile("PLINTH_" + prefix + "_(\\w+ = \\d+)").matcher(header).results();
    List<String> expected = values.skip(firstCode).map(value -> value.group(1)).collect(toList());

    Stream<?> constants = Stream.of(Class.forName("dev.plinth." + inJava).getEnumConstants());
    Stream<String> found = constants.map(each -> each + " = " + (firstCode + ((Enum<?>) each).ordinal()));
    assertEquals(expected, found.collect(toList()));
  }
}
