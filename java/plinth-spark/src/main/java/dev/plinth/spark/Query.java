package dev.plinth.spark;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;

/**
 * A fused aggregate as it travels to the tasks: Catalyst expressions over the columns of a scan.
 *
 * @param conditions what a row must pass, in the order in which Spark tests it
 * @param projected what Spark computes for every row that passes, even where no aggregate then takes it
 */
record Query(
    ScanColumns columns,
    List<Expression> conditions,
    List<Expression> projected,
    List<Expression> keys,
    List<AggregateExpression> aggregates,
    boolean floatSums)
    implements Serializable {}
