package dev.plinth.spark.expr;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** The JVM's own rules for a time zone, as the table that rust/plinth/src/compute/map/zone.rs describes. */
final class Zones {
  private static final int OFFSET_BITS = 18;
  private static final long CYCLE_SECONDS = Duration.ofDays(146_097).getSeconds();
  private static final long MARGIN_SECONDS = Duration.ofDays(2 * 366).getSeconds();
  private static final Map<ZoneId, byte[]> TABLES = new ConcurrentHashMap<>();

  private Zones() {}

  static int table(ZoneId zone, Parts parts) {
    return parts.table(TABLES.computeIfAbsent(zone.normalized(), any -> tableOf(zone.getRules())));
  }

  /** The zone in which an expression reads a timestamp of some type. */
  static ZoneId of(Expression expression, DataType type) {
    return type.equals(DataTypes.TimestampNTZType) ? ZoneOffset.UTC
                                                   : ((TimeZoneAwareExpression) expression).zoneId().normalized();
  }

  private static byte[] tableOf(ZoneRules rules) {
    List<ZoneOffsetTransition> listed = rules.getTransitions();
    long repeatsFrom = MARGIN_SECONDS + (listed.isEmpty() ? 0 : listed.get(listed.size() - 1).toEpochSecond());
    LongStream.Builder words = LongStream.builder().add(word(repeatsFrom, rules.getOffset(Instant.MIN)));
    for (var next = rules.nextTransition(Instant.MIN);
         next != null && next.toEpochSecond() < repeatsFrom + CYCLE_SECONDS + MARGIN_SECONDS;
         next = rules.nextTransition(next.getInstant())) {
      words.add(word(next.toEpochSecond(), next.getOffsetAfter()));
    }
    return Parts.bytesOf(words.build().toArray());
  }

  private static long word(long second, ZoneOffset offset) {
    return second << OFFSET_BITS | offset.getTotalSeconds() + (1 << OFFSET_BITS - 1);
  }
}
