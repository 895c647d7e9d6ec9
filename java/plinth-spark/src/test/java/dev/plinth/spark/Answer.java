package dev.plinth.spark;

import dev.plinth.spark.base.Scala;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HexFormat;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A query's rows in no order, or else its errors. Doubles keep 12 digits, since a sum's last depend on the order. */
record Answer(List<String> rows, List<String> errors) {
  private static final MathContext DIGITS = new MathContext(12);

  static Answer of(SparkSession session, String query) {
    try {
      var rows = session.sql(query).collectAsList().stream().map(row -> textOf(row, DIGITS));
      return new Answer(rows.sorted().toList(), List.of());
    } catch (Exception failure) {
      List<String> errors = Differential.errors(failure);
      Throwable root = ExceptionUtils.getRootCause(failure);
      return new Answer(List.of(), errors.isEmpty() ? List.of(root.toString()) : errors);
    }
  }

  static String textOf(Object value, MathContext digits) {
    if (value instanceof Row row) {
      return textOf(row.toSeq(), digits);
    } else if (value instanceof scala.collection.Iterable<?> items) {
      return Scala.list(items).stream().map(item -> textOf(item, digits)).toList().toString();
    } else if (value instanceof Double number && Double.isFinite(number) && number != 0) {
      return new BigDecimal(number).round(digits).stripTrailingZeros().toString();
    }
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : String.valueOf(value);
  }
}
