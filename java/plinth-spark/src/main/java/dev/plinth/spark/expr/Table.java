package dev.plinth.spark.expr;

import dev.plinth.spark.base.Declined;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;

/**
 * How each class of Catalyst's expressions is written with the functions of Plinth's registry. A translation gives
 * Spark's value in every row, and overflows in just the rows where Spark fails.
 */
final class Table {
  interface Translation<E> {
    int write(E expression, Translator to) throws Declined;
  }

  private final Map<String, Translation<Expression>> translations = new HashMap<>();

  static void require(boolean isSupported, Expression expression) throws Declined {
    if (!isSupported) {
      throw new Declined(expression + " is not supported");
    }
  }

  /** The value of an operand that must be a constant, and not null. */
  static Object constant(Expression operand, Expression of) throws Declined {
    if (!(operand instanceof Literal) || ((Literal) operand).value() == null) {
      throw new Declined(of + " is supported only where " + operand + " is a constant");
    }
    return ((Literal) operand).value();
  }

  int translate(Expression expression, Translator to) throws Declined {
    require(translations.containsKey(keyOf(expression)), expression);
    return translations.get(keyOf(expression)).write(expression, to);
  }

  /** Spark turns many functions into calls of static methods, which are known by those. */
  static String keyOf(Expression expression) {
    if (expression instanceof StaticInvoke) {
      return ((StaticInvoke) expression).staticObject().getName() + "." + ((StaticInvoke) expression).functionName();
    }
    return expression.getClass().getName();
  }

  /** For a class that only some versions of Spark have, or a static method. Its name follows Catalyst's package. */
  void named(String name, Translation<Expression> translation) {
    translations.put("org.apache.spark.sql.catalyst." + name, translation);
  }

  <E extends Expression> void add(Class<E> kind, Translation<E> translation) {
    translations.put(kind.getName(), (expression, to) -> translation.write(kind.cast(expression), to));
  }

  /** For one that is a function of its children. */
  <E extends Expression> void call(Class<E> kind, String name) {
    callIf(kind, name, any -> true);
  }

  <E extends Expression> void callIf(Class<E> kind, String name, Predicate<E> matchesSpark) {
    add(kind, (expression, to) -> {
      require(matchesSpark.test(expression), expression);
      return to.parts().call(name, to.operands(expression));
    });
  }
}
