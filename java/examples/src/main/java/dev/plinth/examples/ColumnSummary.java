package dev.plinth.examples;

import static java.util.stream.Collectors.toList;

import dev.plinth.Column;
import dev.plinth.DeviceStream;
import dev.plinth.Field;
import dev.plinth.Reduction;
import dev.plinth.Scalar;
import dev.plinth.Totals;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** One column's statistics, gathered batch by batch. */
final class ColumnSummary implements AutoCloseable {
  static final List<String> HEADINGS = List.of("column", "type", "count", "min", "max", "sum");

  private static final List<Reduction> WANTED =
      List.of(Reduction.count(), Reduction.min(), Reduction.max(), Reduction.sum());

  private final Field field;
  private final List<Reduction> reductions;
  private final Totals totals;

  ColumnSummary(Field field) {
    this.field = field;
    reductions = WANTED.stream().filter(reduction -> reduction.appliesTo(field.type())).collect(toList());
    totals = Totals.of(reductions.toArray(Reduction[]::new));
  }

  void add(DeviceStream stream, Column column) {
    totals.add(stream, column);
  }

  /** A cell for each of the {@link #HEADINGS}. */
  List<String> cells() {
    List<Scalar> results = totals.results();
    List<String> cells = new ArrayList<>(List.of(field.name(), field.type().toString()));
    for (Reduction reduction : WANTED) {
      int index = reductions.indexOf(reduction);
      cells.add(index < 0 ? "-" : format(reduction, results.get(index)));
    }
    return cells;
  }

  private String format(Reduction reduction, Scalar result) {
    if (reduction.equals(Reduction.sum()) && result.kind() == Scalar.Kind.FLOAT) {
      // Devices add floats in different orders, so their last digits differ.
      return String.format(Locale.ROOT, "%.10g", result.asDouble());
    }
    return result.toString();
  }

  @Override
  public void close() {
    totals.close();
  }
}
