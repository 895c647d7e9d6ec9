// Joins, sorts, what a shuffle is made of, and Bloom filters.

#include "shortcuts.h"

static PlinthBatch longs(Rig rig, PlinthBytes name, const int64_t* values, size_t count) {
  PlinthColumn column = column_of(PLINTH_TYPE_KIND_INT64, count, upload(rig, values, 8 * count));
  PlinthBatch batch;
  OK(plinth_batch_new(&name, &column, 1, &batch));
  return keep(batch);
}

// Whether a batch's first column has just these values. The batch is kept.
static bool holds(Rig rig, PlinthBatch batch, const int64_t* values, size_t count) {
  PlinthColumn column = column_at(keep(batch), 0), row;
  bool is_equal = reduce(rig, column, PLINTH_REDUCTION_COUNT).integer == (int64_t)count;
  for (size_t index = 0; index < count && is_equal; index++) {
    OK(plinth_column_slice(column, index, 1, &row));
    is_equal = reduce(rig, keep(row), PLINTH_REDUCTION_MIN).integer == values[index];
  }
  return is_equal;
}

#define LIST(...) (int64_t[]){__VA_ARGS__}, COUNT(((int64_t[]){__VA_ARGS__}))

static void a_table_gives_pairs_and_then_unmatched_rows(Rig rig) {
  PlinthBatch built = longs(rig, TEXT("l"), LIST(3, 1, 4, 1, 5)), probing = longs(rig, TEXT("r"), LIST(1, 5, 9, 3)),
              batch;
  PlinthJoinKey key = {.size = sizeof key, .left = parsed("l"), .right = parsed("r")};
  PlinthJoinOptions options = {.size = sizeof options,
                               .kind = PLINTH_JOIN_KIND_LEFT_OUTER,
                               .build_left = true,
                               .keys = &key,
                               .key_count = 1,
                               .condition = parsed("l + r < 10")};
  PlinthJoinTable table;
  PlinthExecution execution;
  OK(plinth_join_table_new(rig.stream, &options, built, schema_of(probing), &table));
  OK(plinth_join_probe(rig.stream, keep(table), probing, &execution));
  OK(plinth_execution_next(keep(execution), &batch));
  CHECK(holds(rig, batch, LIST(1, 1, 3)));
  OK(plinth_execution_next(execution, &batch));
  CHECK(batch == 0);
  OK(plinth_join_finish(rig.stream, table, &execution));
  OK(plinth_execution_next(keep(execution), &batch));
  CHECK(holds(rig, batch, LIST(4, 5)));
  OK(plinth_execution_cancel(execution));
  FAILS(PLINTH_STATUS_CANCELLED, "", plinth_execution_next(execution, &batch));

  PlinthType schema;
  OK(plinth_join_table_schema(table, &schema));
  OK(plinth_batch_empty(rig.stream, keep(schema), &batch));
  options.kind = 8;
  INVALID("8 is not a kind of join", plinth_join_table_new(rig.stream, &options, keep(batch), schema, &table));
}

static void rows_sort_and_merge(Rig rig) {
  PlinthBatch runs[] = {longs(rig, TEXT("x"), LIST(5, 1)), longs(rig, TEXT("x"), LIST(2))}, result;
  PlinthSortKey key = {.size = sizeof key, .descending = true, .key = parsed("x")};
  OK(plinth_merge(rig.stream, runs, 2, &key, 1, &result));
  CHECK(holds(rig, result, LIST(5, 2, 1)));
  key.descending = false;
  OK(plinth_top(rig.stream, result, &key, 1, 2, &result));
  CHECK(holds(rig, result, LIST(1, 2)));
  INVALID("needs a key", plinth_sort(rig.stream, result, NULL, 0, &result));
}

static bool joined_hold(Rig rig, PlinthBatch* partitions, size_t count, const int64_t* values, size_t rows) {
  PlinthBatch joined;
  for (size_t index = 0; index < count; index++) keep(partitions[index]);
  OK(plinth_concat_batches(rig.stream, partitions, count, &joined));
  return holds(rig, joined, values, rows);
}

static void rows_are_partitioned_and_packed(Rig rig) {
  PlinthBatch batch = longs(rig, TEXT("id"), LIST(0, 1, 2, 3, 4)), bounds = longs(rig, TEXT("bound"), LIST(3)),
              parts[5];
  PlinthSortKey key = {.size = sizeof key, .descending = true, .key = parsed("id")};
  OK(plinth_partition_by_hash(rig.stream, batch, &key.key, 1, parts, 5));
  CHECK(joined_hold(rig, parts, 5, LIST(0, 4, 3, 2, 1)));
  INVALID("1 bounds do not make 3", plinth_partition_by_range(rig.stream, batch, &key, 1, bounds, parts, 3));
  OK(plinth_partition_by_range(rig.stream, batch, &key, 1, bounds, parts, 2));
  CHECK(joined_hold(rig, parts, 2, LIST(3, 4, 0, 1, 2)));
  OK(plinth_partition_round_robin(rig.stream, batch, 1, parts, 2));
  CHECK(joined_hold(rig, parts, 2, LIST(1, 3, 0, 2, 4)));

  uint64_t ends[2];
  char bytes[1024];
  PlinthDeviceBuffer packed;
  PlinthBatch first;
  OK(plinth_pack(rig.stream, parts, 2, ends, &packed));
  CHECK(ends[1] <= sizeof bytes);
  download(rig, keep(packed), bytes, ends[1]);
  OK(plinth_unpack(rig.stream, schema_of(batch), (PlinthBytes){bytes, ends[0]}, &first));
  CHECK(holds(rig, first, LIST(1, 3)));
  FAILS(PLINTH_STATUS_CORRUPT_INPUT, "", plinth_unpack(rig.stream, schema_of(batch), (PlinthBytes){bytes, 9}, &first));
}

static void a_bloom_filter_survives_its_bytes(Rig rig) {
  PlinthColumn items[] = {column_at(longs(rig, TEXT("x"), LIST(7, 8)), 0),
                          column_at(longs(rig, TEXT("x"), LIST(9)), 0)};
  PlinthColumn all, found;
  PlinthBloomFilter filter;
  uint8_t bytes[200];
  size_t length;
  OK(plinth_bloom_filter_new(rig.stream, 50, 1000, 2, &filter));
  OK(plinth_bloom_filter_add(rig.stream, keep(filter), items[0]));
  OK(plinth_bloom_filter_write(rig.stream, filter, bytes, sizeof bytes, &length));
  OK(plinth_bloom_filter_read(rig.stream, (PlinthBytes){(const char*)bytes, length}, &filter));
  OK(plinth_concat(rig.stream, items, 2, &all));
  OK(plinth_bloom_filter_might_contain(rig.stream, keep(filter), keep(all), &found));
  CHECK(reduce(rig, keep(found), PLINTH_REDUCTION_SUM).integer == 2);
}

void test_relational(void) {
  RUN(a_table_gives_pairs_and_then_unmatched_rows);
  RUN(rows_sort_and_merge);
  RUN(rows_are_partitioned_and_packed);
  RUN(a_bloom_filter_survives_its_bytes);
}
