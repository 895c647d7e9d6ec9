package dev.plinth.spark.base;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.collection.immutable.Map$;

/** Java's collections as Scala's and back, in a spelling that Scala 2.12 and 2.13 share. */
@SuppressWarnings("deprecation") // What replaces these converters is only in 2.13.
public final class Scala {
  private Scala() {}

  public static <T> List<T> list(scala.collection.Iterable<T> items) {
    return new ArrayList<>(JavaConverters.asJavaCollection(items));
  }

  /** It is a {@code Seq} in both versions, though they mean different types by that. */
  public static <T> scala.collection.immutable.List<T> seq(List<? extends T> items) {
    return JavaConverters.asScalaBuffer(new ArrayList<T>(items)).toList();
  }

  public static <K, V> Map<K, V> javaMap(scala.collection.Map<K, V> entries) {
    return JavaConverters.mapAsJavaMap(entries);
  }

  @SuppressWarnings("unchecked") // Java sees Scala's result as a raw type.
  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
    scala.collection.immutable.Map<K, V> map = Map$.MODULE$.empty();
    for (Map.Entry<K, V> entry : entries.entrySet()) {
      map = map.$plus(new Tuple2<>(entry.getKey(), entry.getValue()));
    }
    return map;
  }

  public static <T> scala.collection.Iterator<T> iterator(Iterator<T> items) {
    return JavaConverters.asScalaIterator(items);
  }

  public static <T> Iterator<T> javaIterator(scala.collection.Iterator<T> items) {
    return JavaConverters.asJavaIterator(items);
  }

  /** Throws it whether it is checked or not, as Scala does. */
  @SuppressWarnings("unchecked")
  public static <T extends Throwable> RuntimeException unchecked(Throwable failure) throws T {
    throw (T) failure;
  }
}
