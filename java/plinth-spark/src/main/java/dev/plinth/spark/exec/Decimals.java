package dev.plinth.spark.exec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import org.apache.spark.sql.types.Decimal;

/** Plinth's decimals of 128 bits as Spark's. */
final class Decimals {
  static final int WIDE_BYTES = 2 * Long.BYTES;

  private Decimals() {}

  static Decimal wide(long low, long high, int precision, int scale) {
    if (high == low >> (Long.SIZE - 1)) {
      return Decimal.apply(BigDecimal.valueOf(low, scale), precision, scale);
    }
    byte[] bigEndian = ByteBuffer.allocate(WIDE_BYTES).putLong(high).putLong(low).array();
    return Decimal.apply(new BigDecimal(new BigInteger(bigEndian), scale), precision, scale);
  }
}
