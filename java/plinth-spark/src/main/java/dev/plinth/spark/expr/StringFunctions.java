package dev.plinth.spark.expr;

import static java.util.stream.Collectors.joining;

import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Shims;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Ascii;
import org.apache.spark.sql.catalyst.expressions.BitLength;
import org.apache.spark.sql.catalyst.expressions.Chr;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.ConcatWs;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Hex;
import org.apache.spark.sql.catalyst.expressions.InitCap;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.LikeAll;
import org.apache.spark.sql.catalyst.expressions.LikeAny;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Md5;
import org.apache.spark.sql.catalyst.expressions.MultiLikeBase;
import org.apache.spark.sql.catalyst.expressions.NotLikeAll;
import org.apache.spark.sql.catalyst.expressions.NotLikeAny;
import org.apache.spark.sql.catalyst.expressions.OctetLength;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.RegExpExtract;
import org.apache.spark.sql.catalyst.expressions.RegExpExtractAll;
import org.apache.spark.sql.catalyst.expressions.RegExpReplace;
import org.apache.spark.sql.catalyst.expressions.Reverse;
import org.apache.spark.sql.catalyst.expressions.Sha1;
import org.apache.spark.sql.catalyst.expressions.Sha2;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.StringInstr;
import org.apache.spark.sql.catalyst.expressions.StringLPad;
import org.apache.spark.sql.catalyst.expressions.StringLocate;
import org.apache.spark.sql.catalyst.expressions.StringRPad;
import org.apache.spark.sql.catalyst.expressions.StringRepeat;
import org.apache.spark.sql.catalyst.expressions.StringReplace;
import org.apache.spark.sql.catalyst.expressions.StringSpace;
import org.apache.spark.sql.catalyst.expressions.StringSplit;
import org.apache.spark.sql.catalyst.expressions.StringTranslate;
import org.apache.spark.sql.catalyst.expressions.StringTrim;
import org.apache.spark.sql.catalyst.expressions.StringTrimLeft;
import org.apache.spark.sql.catalyst.expressions.StringTrimRight;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.SubstringIndex;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;

/** Functions of strings and of binary. */
final class StringFunctions {
  private static final String ICU = "spark.sql.icu.caseMappings.enabled";
  private static final String CHARS = "util.CharVarcharCodegenUtils.";

  /** The characters beyond ASCII that have another case in Spark's version of Unicode, for ICU and for the JVM. */
  private static final Map<Boolean, String> LETTERS = new ConcurrentHashMap<>();

  private StringFunctions() {}

  static void addTo(Table table) {
    table.call(StartsWith.class, "startswith");
    table.call(EndsWith.class, "endswith");
    table.call(Contains.class, "contains");
    table.call(Length.class, "length");
    table.call(OctetLength.class, "octet_length");
    table.call(Substring.class, "substring");
    table.call(SubstringIndex.class, "substring_index");
    table.call(StringInstr.class, "instr");
    table.call(StringTrim.class, "trim");
    table.call(StringTrimLeft.class, "ltrim");
    table.call(StringTrimRight.class, "rtrim");
    table.call(StringLPad.class, "lpad");
    table.call(StringRPad.class, "rpad");
    table.call(StringReplace.class, "replace");
    table.call(StringTranslate.class, "translate");
    table.call(StringRepeat.class, "repeat");
    table.call(Ascii.class, "ascii");
    table.call(Chr.class, "chr");
    table.call(Hex.class, "hex");
    table.call(Md5.class, "md5");
    table.call(Sha1.class, "sha1");
    table.add(Sha2.class, (sha, to) -> {
      Table.require(Set.of(0, 256).contains(Table.constant(sha.right(), sha)), sha);
      return to.parts().call("sha256", to.operand(sha.left()));
    });
    table.callIf(Reverse.class, "reverse", reverse -> SparkTypes.isBytes(reverse.dataType()));
    table.callIf(
        Concat.class, "concat", concat -> SparkTypes.isBytes(concat.dataType()) && concat.children().nonEmpty());
    table.add(BitLength.class, (bits, to) -> {
      int bytes = to.parts().call("octet_length", to.operands(bits));
      return to.parts().call("wrapping_multiply", bytes, to.parts().integer(Byte.SIZE));
    });
    table.add(StringSpace.class, (space, to) -> to.parts().call("repeat", to.parts().text(" "), to.operands(space)[0]));
    table.add(StringLocate.class, StringFunctions::locate);
    table.add(ConcatWs.class, StringFunctions::concatWith);
    table.add(Upper.class, (upper, to) -> changeCase(upper, "upper", to));
    table.add(Lower.class, (lower, to) -> changeCase(lower, "lower", to));
    table.add(InitCap.class, (title, to) -> changeCase(title, "initcap", to));
    table.named(CHARS + "readSidePadding", (padding, to) -> padded(to.operands(padding), to.parts()));
    table.named(CHARS + "charTypeWriteSideCheck",
        (check, to) -> padded(new int[] {limited(check, to), to.operands(check)[1]}, to.parts()));
    table.named(CHARS + "varcharTypeWriteSideCheck", StringFunctions::limited);
    addPatterns(table);
  }

  private static void addPatterns(Table table) {
    table.add(Like.class, (like, to) -> like(like, to.operands(like), to.parts()));
    table.add(LikeAll.class, (like, to) -> likeEach(like, "and", false, to));
    table.add(LikeAny.class, (like, to) -> likeEach(like, "or", false, to));
    table.add(NotLikeAll.class, (like, to) -> likeEach(like, "and", true, to));
    table.add(NotLikeAny.class, (like, to) -> likeEach(like, "or", true, to));
    table.add(RLike.class, (match, to) -> regex(match, "rlike", 2, to));
    table.add(RegExpExtract.class, (extract, to) -> regex(extract, "regexp_extract", 3, to));
    table.add(RegExpExtractAll.class, (extract, to) -> regex(extract, "regexp_extract_all", 3, to));
    table.add(RegExpReplace.class, (replace, to) -> {
      Table.require(Table.constant(replace.pos(), replace).equals(1), replace);
      return regex(replace, "regexp_replace", 3, to);
    });
    table.add(StringSplit.class, (split, to) -> {
      if (!Table.constant(split.regex(), split).equals(UTF8String.EMPTY_UTF8)) {
        return regex(split, "split", 3, to);
      }
      // The versions of Spark differ in what a limit does here.
      Table.require((Integer) Table.constant(split.limit(), split) <= 0, split);
      return to.parts().call("characters", to.operand(split.str()), to.operand(split.limit()));
    });
  }

  /** Spark computes the start first, and a null one finds nothing. */
  private static int locate(StringLocate locate, Translator to) throws Declined {
    Parts parts = to.parts();
    int[] operands = to.operands(locate);
    return parts.call("if", parts.call("isnull", operands[2]), parts.integer(0), parts.call("locate", operands));
  }

  /** An array counts as its strings, and one that has none as a null. */
  private static int concatWith(ConcatWs concat, Translator to) throws Declined {
    Parts parts = to.parts();
    int[] operands = to.operands(concat);
    for (int index = 1; index < operands.length; index++) {
      if (concat.children().apply(index).dataType() instanceof ArrayType) {
        int isEmpty = parts.call("isnull", parts.call("array_max", operands[index]));
        int joined = parts.call("array_join", operands[index], operands[0]);
        operands[index] = parts.call("if", isEmpty, parts.nullOf(DataTypes.StringType), joined);
      }
    }
    return parts.call("concat_ws", operands);
  }

  /** Without ICU, Spark asks the JVM, which has rules of its own for a sigma, for a title, and in some languages. */
  private static int changeCase(Expression change, String name, Translator to) throws Declined {
    boolean usesIcu = Boolean.parseBoolean(Shims.setting(ICU, "false"));
    boolean isUsual = !Set.of("tr", "az", "lt", "el", "hy").contains(Locale.getDefault().getLanguage());
    Table.require(isUsual, change);
    Parts parts = to.parts();
    int text = to.operands(change)[0];
    int own = parts.call(name, text, parts.text(LETTERS.computeIfAbsent(usesIcu, any -> letters())));
    if (usesIcu || change instanceof Upper && !Shims.IS_SPARK_3) {
      return own;
    }
    // Spark 3.5 may also keep the bytes that are not UTF-8.
    int isSparks = parts.call("contains", own, parts.text("\uFFFD"));
    if (change instanceof Lower) {
      isSparks = parts.call("or", isSparks, parts.call("contains", text, parts.text("Σ")));
    } else if (change instanceof InitCap) {
      isSparks = parts.call("rlike", text, parts.text("[^\\x00-\\x7f]"));
    }
    return parts.call("coalesce", to.sparksValue(change, isSparks), own);
  }

  private static String letters() {
    int[] all = IntStream.range(0x80, 0x20000).filter(code -> code < 0xd800 || code > 0xdfff).toArray();
    String apart = IntStream.of(all).mapToObj(Character::toString).collect(joining(" "));
    Literal text = new Literal(UTF8String.fromString(apart), DataTypes.StringType);
    String[] upper = new Upper(text).eval(null).toString().split(" ");
    String[] lower = new Lower(text).eval(null).toString().split(" ");
    return IntStream.range(0, all.length)
        .filter(at -> !upper[at].equals(lower[at]))
        .mapToObj(at -> Character.toString(all[at]))
        .collect(joining());
  }

  /** A string with spaces up to a length, unless it is longer. */
  private static int padded(int[] textAndLength, Parts parts) {
    int length = parts.call("greatest", parts.call("length", textAndLength[0]), textAndLength[1]);
    return parts.call("rpad", textAndLength[0], length);
  }

  /** Only spaces may be cut off to make it fit. */
  private static int limited(Expression check, Translator to) throws Declined {
    Parts parts = to.parts();
    int[] operands = to.operands(check);
    int isLong = parts.call(">", parts.call("length", parts.call("rtrim", operands[0])), operands[1]);
    int cut = parts.call("substring", operands[0], parts.integer(1), operands[1]);
    return parts.call("if", isLong, parts.failure(DataTypes.StringType), cut);
  }

  /** Whether a pattern has nothing that Spark refuses, or that depends on what it makes of bytes that are not UTF-8. */
  static boolean isOfBytes(Object pattern, char escape) {
    return String.valueOf(pattern).chars().noneMatch(each -> ("\\_\uFFFD" + escape).indexOf(each) >= 0);
  }

  private static int like(Like like, int[] operands, Parts parts) throws Declined {
    boolean isPlain = like.right() instanceof Literal && isOfBytes(((Literal) like.right()).value(), like.escapeChar());
    return isPlain ? parts.call("like", operands)
                   : parts.call("like", operands[0], operands[1], parts.text("" + like.escapeChar()));
  }

  private static int likeEach(MultiLikeBase like, String junction, boolean isNegated, Translator to) throws Declined {
    Parts parts = to.parts();
    int text = to.operand(like.child());
    IntStream.Builder tests = IntStream.builder();
    for (UTF8String each : Shims.patternsOf(like)) {
      Literal pattern = new Literal(each, DataTypes.StringType);
      Like one = new Like(like.child(), pattern, '\\');
      Table.require(each == null || isValid(each.toString(), one.escapeChar()), like);
      int test = like(one, new int[] {text, to.operand(pattern)}, parts);
      tests.add(isNegated ? parts.call("not", test) : test);
    }
    return parts.call(junction, tests.build().toArray());
  }

  /** Whether each escape in a pattern of {@code like} comes before %, _ or another escape, as Spark demands. */
  static boolean isValid(String pattern, char escape) {
    String quoted = Pattern.quote("" + escape);
    return pattern.replaceAll(quoted + "([%_]|" + quoted + ")", "").indexOf(escape) < 0;
  }

  /** Plinth takes a few patterns that Java refuses, so Java is asked too. */
  private static int regex(Expression call, String name, int count, Translator to) throws Declined {
    Table.require(groupsOf(call.children().apply(1)) >= 0, call);
    return to.checkedCall(name, call, Scala.list(call.children()).subList(0, count));
  }

  /** The number of groups in a pattern, or -1 unless it is a constant that Java accepts. */
  static int groupsOf(Expression pattern) {
    try {
      return pattern instanceof Literal ? Pattern.compile(pattern.toString()).matcher("").groupCount() : -1;
    } catch (PatternSyntaxException malformed) {
      return -1;
    }
  }
}
