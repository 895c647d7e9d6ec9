package dev.plinth.spark.plan;

import static java.util.stream.Collectors.toList;

import dev.plinth.Plan;
import dev.plinth.PlinthException;
import dev.plinth.spark.base.Declined;
import dev.plinth.spark.base.Scala;
import dev.plinth.spark.base.Settings;
import dev.plinth.spark.exec.Evaluation;
import dev.plinth.spark.exec.Feed;
import dev.plinth.spark.exec.HostBatches;
import dev.plinth.spark.exec.HostBudget;
import dev.plinth.spark.exec.OperatorMetrics;
import dev.plinth.spark.exec.PartitionRdd;
import dev.plinth.spark.exec.Program;
import dev.plinth.spark.expr.Failures;
import dev.plinth.spark.expr.Parts;
import dev.plinth.spark.expr.SparkTypes;
import dev.plinth.spark.expr.Subqueries;
import dev.plinth.spark.expr.Translator;
import dev.plinth.spark.shuffle.ExchangeMetrics;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Translates some adjoining operators into one message, which rust/plinth/src/exec/message.rs reads. Each operator of
 * the message takes the one before, and a join another too. Columns are {@linkplain Evaluation#nameOf named by their
 * ids}.
 *
 * <p>Translation starts at the top. An operator notes the columns that it {@linkplain #use uses}, {@linkplain #take
 * takes} its child, which does the same, and then {@linkplain #add adds} itself. So the message lists the leaves first.
 * All of that happens twice: for each operator alone {@linkplain #tryOut as a trial}, and for them all {@linkplain #run
 * when the query runs}.
 */
final class Fragment {
  /** A trial translates one operator while the query is planned. It has no rows, and its subqueries have no results. */
  private final boolean isTrial;

  private final Parts parts = new Parts();
  private final CallOuts callOuts = new CallOuts(this);
  private final Translator translator = new Translator(parts, callOuts);
  private final List<Object> operators = new ArrayList<>();
  private final Set<ExprId> used = new HashSet<>();
  private final List<OperatorMetrics> metrics = new ArrayList<>();
  private final List<Program.Source> sources = new ArrayList<>();
  private final List<Evaluation> fallible = new ArrayList<>();
  private final Map<SparkPlan, List<Expression>> skipping = new IdentityHashMap<>();
  private final Map<SparkPlan, List<BroadcastKeys>> reducers = new IdentityHashMap<>();
  /** Each task's feeds for the chain of operators since the last input. Null in a trial, and for a broadcast. */
  private RDD<Feed[]> feeds;

  private PlinthExec translating;
  private boolean mayJoinSplits;
  private boolean keepsOrder = true;
  private int names;

  private Fragment(boolean isTrial) {
    this.isTrial = isTrial;
  }

  /** What a fragment is made of. */
  interface Steps {
    void addTo(Fragment to) throws Declined;
  }

  /** Declines an operator that Plinth cannot run. Otherwise gives the reasons why Spark must compute parts of it. */
  static Set<String> tryOut(PlinthExec operator) throws Declined {
    List<Attribute> output = Scala.list(operator.output());
    return tryOut(output, to -> {
      to.use(output);
      to.translate(operator);
      to.select(output);
    });
  }

  /** The same for any steps, whose columns must start with these. */
  static Set<String> tryOut(List<Attribute> output, Steps steps) throws Declined {
    Fragment fragment = new Fragment(true);
    try {
      steps.addTo(fragment);
      try (Plan plan = Plan.fromMessage(fragment.message())) {
        for (int index = 0; index < output.size(); index++) {
          checkType(output.get(index), plan.schema().fields().get(index).type());
        }
      }
      return fragment.callOuts.reasons;
    } catch (PlinthException refusal) {
      throw new Declined(refusal.getMessage(), refusal);
    } catch (LinkageError failure) {
      throw new Declined("the driver cannot load Plinth: " + failure.getMessage(), failure);
    }
  }

  /** The feeds of some steps that have been tried out. */
  static RDD<Feed> run(Steps steps) {
    Fragment fragment = new Fragment(false);
    try {
      steps.addTo(fragment);
    } catch (Declined why) {
      throw Scala.unchecked(new SparkException("Plinth took an operator, and then: " + why.getMessage(), why));
    }
    Program program = new Program(fragment.message(), fragment.sources, fragment.fallible, fragment.metrics);
    return program.over(fragment.feeds, fragment.keepsOrder);
  }

  /** The same for steps that end with an exchange. */
  static RDD<Feed> run(Steps steps, ExchangeMetrics metrics) {
    return run(to -> {
      steps.addTo(to);
      to.meter(metrics.dealing);
    });
  }

  /**
   * The rows of some steps as batches for Spark, of these types.
   *
   * @param onDevice the same rows for an operator of Plinth's to take instead, or null
   */
  static HostBatches.Rdd download(List<DataType> types, Steps steps, RDD<Feed> onDevice) {
    RDD<Feed> leaving = run(to -> {
      steps.addTo(to);
      to.add("rebatch", Map.of("bytes", HostBudget.downloadBytes(new Settings.Executor(SparkEnv.get().conf()))));
    });
    return new HostBatches.Rdd(leaving, types, SQLConf.get().parquetVectorizedReaderBatchSize(), onDevice);
  }

  /** The same for feeds that have these columns. */
  static HostBatches.Rdd downloadFeeds(List<Attribute> columns, RDD<Feed> feeds, RDD<Feed> onDevice) {
    return download(SparkTypes.typesOf(columns), to -> to.input(columns, () -> feeds), onDevice);
  }

  /** The steps that give an operator's output. */
  static Steps outputOf(SparkPlan operator) {
    List<Attribute> output = Scala.list(operator.output());
    return to -> {
      to.use(output);
      to.take(operator);
      to.select(output);
    };
  }

  /** An operator's output as a fragment's, whose feeds give batches. */
  static RDD<Feed> batchesOf(SparkPlan operator) {
    return run(outputOf(operator));
  }

  /** An operator's output as feeds for another fragment. */
  static RDD<Feed> feedsOf(SparkPlan operator) {
    if (operator instanceof PlinthExec) {
      return batchesOf(operator);
    }
    List<DataType> types = SparkTypes.typesOf(Scala.list(operator.output()));
    if (!operator.supportsColumnar()) {
      return Feed.ofRows(operator.execute(), types);
    }
    RDD<ColumnarBatch> batches = operator.executeColumnar();
    RDD<Feed> onDevice = batches instanceof HostBatches.Rdd ? ((HostBatches.Rdd) batches).onDevice : null;
    return onDevice != null ? onDevice : Feed.ofRows(batches, types);
  }

  boolean isTrial() {
    return isTrial;
  }

  /** Whether an operator above uses a column. */
  boolean uses(Attribute column) {
    return used.contains(column.exprId());
  }

  /** Notes that the rows come in no fixed order from here on. */
  void loseOrder() {
    keepsOrder = false;
  }

  /** Notes that the columns of some expressions are needed. */
  void use(List<? extends Expression> expressions) {
    expressions.forEach(each -> Scala.list(each.references().toSeq()).forEach(column -> used.add(column.exprId())));
  }

  /** The terms by which a scan may skip rows, which the operators above it add to. */
  List<Expression> skippingFor(PlinthScanExec scan) {
    return skipping.computeIfAbsent(scan, absent -> new ArrayList<>());
  }

  /** The broadcasts that one side of a join must have its keys in, which the joins above that add to. */
  List<BroadcastKeys> reducersOf(SparkPlan side) {
    return reducers.computeIfAbsent(side, absent -> new ArrayList<>());
  }

  /** Notes that nothing depends on which task has a row. */
  void allowJoinedSplits() {
    mayJoinSplits = true;
  }

  /** How many tasks the operators since the last input have, or 1 if none. */
  int tasks() {
    return Math.max(1, feeds.getNumPartitions());
  }

  boolean mayJoinSplits() {
    return mayJoinSplits;
  }

  /** Adds an operator's child, and all that is under it. Gives those of its columns that are used, and so are there. */
  List<Attribute> take(SparkPlan child) throws Declined {
    List<Attribute> columns = usedOf(child);
    if (isTrial || !(child instanceof PlinthExec)) {
      input(Scala.list(child.output()), () -> feedsOf(child));
      return columns;
    }
    PlinthExec operator = (PlinthExec) child;
    operator.waitForSubqueries();
    translate(operator);
    meter(operator.operatorMetrics());
    return columns;
  }

  /** Counts the rows and the time of the operators since the last that was metered. */
  void meter(OperatorMetrics counts) {
    add("metered", Map.of("place", metrics.size()));
    metrics.add(counts);
  }

  /** Those of a child's columns that the operator in hand uses, or one above it. */
  List<Attribute> usedOf(SparkPlan child) {
    if (translating != null) {
      use(translating.computedFor(this));
    }
    return Scala.list(child.output()).stream().filter(this::uses).collect(toList());
  }

  private void translate(PlinthExec operator) throws Declined {
    PlinthExec parent = translating;
    translating = operator;
    mayJoinSplits &= operator.expressions().forall(Expression::deterministic);
    operator.translate(this);
    translating = parent;
  }

  /** Starts a chain of operators, whose tasks each have one of some feeds. */
  void input(List<Attribute> columns, Supplier<RDD<Feed>> rows) throws Declined {
    source(columns, (task, inputs) -> inputs.nextFeed().open(task));
    feeds = isTrial ? null : singly(rows.get());
  }

  private static RDD<Feed[]> singly(RDD<Feed> feeds) {
    return new PartitionRdd<>(feeds, Feed[].class, true, (parent, split, context) ->
        List.<Feed[]>of(new Feed[] {parent.iterator(split, context).next()}).iterator());
  }

  /** The same with rows that all tasks share. A column that comes twice is known by its first place. */
  void source(List<Attribute> columns, Program.Source rows) throws Declined {
    Set<String> seen = new HashSet<>();
    List<Object> fields = new ArrayList<>();
    for (Attribute column : columns) {
      String name = seen.add(Evaluation.nameOf(column)) ? Evaluation.nameOf(column) : newName();
      fields.add(List.of(name, SparkTypes.message(column.dataType())));
    }
    operators.add(Map.of("input", Map.of("fields", fields)));
    sources.add(rows);
    feeds = null;
  }

  /** Adds an input that is no operator's rows, such as the stash of the next. */
  void addSource(Program.Source source) {
    sources.add(source);
  }

  /** The end of a chain, which waits while another is added. */
  static final class Branch {
    final int operator;
    private final RDD<Feed[]> feeds;

    private Branch(int operator, RDD<Feed[]> feeds) {
      this.operator = operator;
      this.feeds = feeds;
    }
  }

  Branch branch() {
    return new Branch(operators.size() - 1, feeds);
  }

  /**
   * Gives each task the feeds of an earlier branch too. Partitions are paired by their numbers, or for a cartesian
   * product each with each.
   */
  void combineFeeds(Branch earlier, boolean isCrossed) {
    if (earlier.feeds == null || feeds == null) {
      feeds = feeds == null ? earlier.feeds : feeds;
      return;
    }
    var first = earlier.feeds.toJavaRDD();
    var pairs = isCrossed ? first.cartesian(feeds.toJavaRDD()) : first.zip(feeds.toJavaRDD());
    feeds = pairs.map(pair -> ArrayUtils.addAll(pair._1(), pair._2())).rdd();
  }

  /** The names of columns with some expressions' values. Any that are new are added to the {@code kept} ones. */
  List<String> columnsOf(List<Expression> values, List<Attribute> kept) throws Declined {
    Map<String, Integer> columns = keeping(kept);
    int known = columns.size();
    List<String> named = new ArrayList<>();
    for (Expression value : values) {
      named.add(value instanceof Attribute ? Evaluation.nameOf((Attribute) value) : newName());
      columns.put(named.get(named.size() - 1), expression(value));
    }
    if (columns.size() > known) {
      project(columns);
    }
    return named;
  }

  /** Projects just some columns and then some keys, each under a new name, and gives the names of the keys. */
  List<String> arrange(List<Attribute> columns, List<Expression> keys) throws Declined {
    Map<String, Integer> named = new LinkedHashMap<>();
    for (Expression value : Stream.concat(columns.stream(), keys.stream()).collect(toList())) {
      named.put(newName(), expression(value));
    }
    project(named);
    return List.copyOf(named.keySet()).subList(columns.size(), named.size());
  }

  /** The place of an expression that the next operator computes for every row. */
  int expression(Expression expression) throws Declined {
    Expression known = withSubqueries(expression instanceof Alias ? ((Alias) expression).child() : expression);
    int place = translator.column(known);
    if (Failures.mayFail(known)) {
      fallible.add(new Evaluation(List.of(known)));
    }
    return place;
  }

  /** Whether Plinth has all of an expression. */
  boolean hasAllOf(Expression expression) {
    try {
      new Translator(new Parts(), Evaluation::nameOf).column(withSubqueries(expression));
      return true;
    } catch (Declined lacking) {
      return false;
    }
  }

  Expression withSubqueries(Expression expression) {
    return isTrial ? Subqueries.withNulls(expression) : Subqueries.withResults(expression);
  }

  Parts parts() {
    return parts;
  }

  int column(String name) {
    return parts.column(name);
  }

  /** A name that no other column has. */
  String newName() {
    return "t" + names++;
  }

  /** Adds a projection of expressions, each of which makes the column with the same place. */
  void project(List<Attribute> columns, List<? extends Expression> values) throws Declined {
    Map<String, Integer> named = new LinkedHashMap<>();
    for (int index = 0; index < columns.size(); index++) {
      named.putIfAbsent(Evaluation.nameOf(columns.get(index)), expression(values.get(index)));
    }
    project(named);
  }

  /** The start of a projection that keeps some columns. */
  Map<String, Integer> keeping(List<Attribute> columns) {
    Map<String, Integer> named = new LinkedHashMap<>();
    columns.stream().map(Evaluation::nameOf).forEach(name -> named.put(name, column(name)));
    return named;
  }

  void project(Map<String, Integer> columns) {
    add("project", Map.of("columns", pairs(columns)));
  }

  static List<Object> pairs(Map<String, Integer> named) {
    return named.entrySet().stream().map(each -> List.of(each.getKey(), each.getValue())).collect(toList());
  }

  /** Adds an operator of the message, after whatever Spark must compute for it. */
  void add(String kind, Map<String, Object> details) {
    callOuts.flush();
    Map<String, Object> all = new HashMap<>(details);
    all.putIfAbsent("input", operators.size() - 1);
    operators.add(Map.of(kind, all));
  }

  /** Ends with just these columns, in order, however often each comes. */
  void select(List<Attribute> columns) {
    var named = columns.stream().map(Evaluation::nameOf).map(name -> List.of(name, parts.column(name)));
    add("project", Map.of("columns", named.collect(toList())));
  }

  private String message() {
    return Parts.json(Map.of("expressions", parts, "operators", operators));
  }

  private static void checkType(Attribute column, dev.plinth.DataType type) throws Declined {
    if (!SparkTypes.isNested(column.dataType()) && !type.equals(SparkTypes.flat(column.dataType()))) {
      throw new Declined(column + " is " + column.dataType().catalogString() + " here, and " + type + " in Plinth");
    }
  }
}
