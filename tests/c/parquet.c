// Reading the files that tests/data/write_fixtures.py describes.

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shortcuts.h"

#define ORDERS "tests/data/orders.parquet"

enum { ID, PRICE, QUANTITY, WEIGHT, CITY };

static const PlinthSplit WHOLE = {.size = sizeof WHOLE, .kind = PLINTH_SPLIT_KIND_ALL};

static PlinthRowGroupInfo row_group(PlinthFile file, size_t index) {
  PlinthRowGroupInfo info = {.size = sizeof info};
  OK(plinth_file_row_group(file, index, &info));
  return info;
}

static PlinthScan scan_of(PlinthFile file, PlinthSplit split, PlinthScanOptions options) {
  options.size = sizeof options;
  PlinthScan scan;
  OK(plinth_scan_new(&options, &scan));
  OK(plinth_scan_add(scan, file, &split));
  return keep(scan);
}

static PlinthReader reader_of(Rig rig, PlinthScan scan) {
  PlinthReader reader;
  OK(plinth_reader_new(rig.stream, scan, &reader));
  return keep(reader);
}

static PlinthDeviceBuffer buffer_of(PlinthColumn column, PlinthBufferRole role) {
  PlinthDeviceBuffer buffer;
  OK(plinth_column_buffer(column, role, &buffer));
  return keep(buffer);
}

static PlinthType child_of(PlinthType type, size_t index) {
  PlinthType child;
  OK(plinth_type_child(type, index, &child));
  return keep(child);
}

static size_t load_orders(char* bytes, size_t capacity) {
  FILE* file = fopen(ORDERS, "rb");
  CHECK(file != NULL);
  size_t length = fread(bytes, 1, capacity, file);
  CHECK(feof(file) && fclose(file) == 0);
  return length;
}

static void the_footer_is_described(Rig rig) {
  (void)rig;
  PlinthFile file = open_file(ORDERS);
  PlinthFileInfo info = {.size = sizeof info};
  OK(plinth_file_describe(file, &info));
  CHECK(info.rows == 300 && info.row_group_count == 3 && info.key_value_count == 1);

  PlinthRowGroupInfo first = row_group(file, 0);
  CHECK(first.rows == 100 && first.start + first.compressed_bytes == row_group(file, 1).start);

  PlinthKeyValue entry = {.size = sizeof entry};
  OK(plinth_file_key_value(file, 0, &entry));
  CHECK(equal_bytes(entry.key, "origin", 6) && equal_bytes(entry.value, "plinth", 6));
}

static void types_are_trees(Rig rig) {
  (void)rig;
  PlinthType schema;
  OK(plinth_file_schema(open_file("tests/data/nested.parquet"), &schema));
  PlinthTypeInfo info = {.size = sizeof info};
  OK(plinth_type_describe(keep(schema), &info));
  CHECK(info.kind == PLINTH_TYPE_KIND_STRUCT && info.child_count == 3);
  OK(plinth_type_describe(child_of(child_of(schema, 1), 1), &info));
  CHECK(info.kind == PLINTH_TYPE_KIND_TIMESTAMP && info.unit == PLINTH_TIME_UNIT_MICROSECOND && info.is_utc);

  char text[7];
  size_t length;
  OK(plinth_type_print(child_of(schema, 0), text, sizeof text, &length));
  CHECK(strcmp(text, "list<i") == 0 && length == strlen("list<int32>"));
}

static void a_leaf_has_a_path_and_two_types(Rig rig) {
  (void)rig;
  PlinthFile file = open_file("tests/data/nested.parquet");
  PlinthLeafInfo leaf = {.size = sizeof leaf};
  OK(plinth_file_leaf(file, 2, &leaf));
  CHECK(leaf.physical_type == PLINTH_PHYSICAL_TYPE_INT64 && leaf.path_length == 2);

  PlinthBytes name;
  OK(plinth_file_leaf_name(file, 2, 1, &name));
  CHECK(equal_bytes(name, "at", 2));
  INVALID("no name 2", plinth_file_leaf_name(file, 2, 2, &name));

  PlinthType type;
  PlinthTypeInfo info = {.size = sizeof info};
  OK(plinth_file_leaf_type(file, 2, &type));
  OK(plinth_type_describe(keep(type), &info));
  CHECK(info.kind == PLINTH_TYPE_KIND_TIMESTAMP);
  INVALID("no leaf 5", plinth_file_leaf(file, 5, &leaf));
}

static void a_slice_of_a_batch_gives_a_column_by_name(Rig rig) {
  PlinthBatch slice;
  size_t index;
  OK(plinth_batch_slice(next_batch(read_whole(rig, open_file(ORDERS))), 2, 3, &slice));
  OK(plinth_type_index_of(schema_of(keep(slice)), TEXT("city"), &index));
  CHECK(index == CITY && reduce(rig, column_at(slice, ID), PLINTH_REDUCTION_SUM).integer == 2 + 3 + 4);
  INVALID("no field \"City\"", plinth_type_index_of(schema_of(slice), TEXT("City"), &index));
}

static void a_list_has_a_child(Rig rig) {
  PlinthColumn scores = column_at(next_batch(read_whole(rig, open_file("tests/data/nested.parquet"))), 0), elements;
  OK(plinth_column_child(scores, 0, &elements));
  CHECK(reduce(rig, keep(elements), PLINTH_REDUCTION_SUM).integer == 6);
  CHECK(buffer_of(scores, PLINTH_BUFFER_ROLE_VALUES) == 0);
}

static void every_source_gives_the_same_rows(Rig rig) {
  static char bytes[1 << 16];
  size_t length = load_orders(bytes, sizeof bytes);
  PlinthHostBuffer host;
  PlinthFile in_host, in_device;
  OK(plinth_host_buffer_wrap_read_only(bytes, length, NULL, NULL, &host));
  OK(plinth_file_open_host(keep(host), "in memory", &in_host));
  OK(plinth_file_open_device(upload(rig, bytes, length), "uploaded", &in_device));

  PlinthFile files[] = {open_file(ORDERS), keep(in_host), keep(in_device)};
  for (size_t index = 0; index < COUNT(files); ++index) {
    PlinthBatch batch = next_batch(read_whole(rig, files[index]));
    PlinthScalar sum = reduce(rig, column_at(batch, PRICE), PLINTH_REDUCTION_SUM);
    CHECK(sum.kind == PLINTH_SCALAR_KIND_DECIMAL && sum.integer == 371250 && sum.scale == 2);
    CHECK(equal_bytes(reduce(rig, column_at(batch, CITY), PLINTH_REDUCTION_MIN).bytes, "Accra", 5));
  }
}

static void splits_choose_rows_in_the_order_added(Rig rig) {
  PlinthFile file = open_file(ORDERS);
  PlinthRowGroupInfo middle = row_group(file, 1);
  PlinthSplit rows = {.size = sizeof rows, .kind = PLINTH_SPLIT_KIND_ROWS, .start = 200, .length = UINT64_MAX};
  PlinthSplit groups = {sizeof groups, PLINTH_SPLIT_KIND_ROW_GROUPS, .row_groups = (size_t[]){0}, .row_group_count = 1};
  PlinthSplit bytes = {sizeof bytes, PLINTH_SPLIT_KIND_BYTES, .start = middle.start, .length = middle.compressed_bytes};
  PlinthScan scan = scan_of(file, rows, (PlinthScanOptions){.batch_bytes = 2000});
  OK(plinth_scan_add(scan, file, &groups));
  OK(plinth_scan_add(scan, file, &bytes));

  int64_t ids[300];
  uint64_t filled = 0, batch_rows;
  PlinthReader reader = reader_of(rig, scan);
  for (PlinthBatch batch; (batch = next_batch(reader)) != 0; filled += batch_rows) {
    OK(plinth_batch_rows(batch, &batch_rows));
    CHECK(batch_rows < COUNT(ids));
    OK(plinth_copy_values(rig.stream, column_at(batch, ID), ids + filled, sizeof ids - filled * sizeof *ids));
  }
  CHECK(filled == COUNT(ids));
  for (int64_t row = 0; row < 300; ++row) {
    CHECK(ids[row] == (row + 200) % 300);
  }
}

static void strings_and_validity_are_copied_by_their_buffers(Rig rig) {
  PlinthColumn city = column_at(next_batch(read_whole(rig, open_file(ORDERS))), CITY);
  PlinthType type;
  PlinthTypeInfo info = {.size = sizeof info};
  OK(plinth_column_type(city, &type));
  OK(plinth_type_describe(keep(type), &info));
  CHECK(info.kind == PLINTH_TYPE_KIND_STRING);

  int32_t offsets[2];
  uint8_t validity;
  char text[4];
  download(rig, buffer_of(city, PLINTH_BUFFER_ROLE_OFFSETS), offsets, sizeof offsets);
  download(rig, buffer_of(city, PLINTH_BUFFER_ROLE_VALIDITY), &validity, 1);
  download(rig, buffer_of(city, PLINTH_BUFFER_ROLE_VALUES), text, sizeof text);
  CHECK(offsets[0] == 0 && offsets[1] == 4 && validity == 0xbb && memcmp(text, "Oslo", 4) == 0);
}

static void a_name_may_hold_a_nul(Rig rig) {
  PlinthFile file = open_file("tests/data/odd_names.parquet");
  PlinthScanOptions options = {.columns = &TEXT("a\0b"), .column_count = 1};
  PlinthReader reader = reader_of(rig, scan_of(file, WHOLE, options));
  CHECK(reduce(rig, column_at(next_batch(reader), 0), PLINTH_REDUCTION_SUM).integer == 3);

  PlinthType schema;
  PlinthFieldInfo field = {.size = sizeof field};
  OK(plinth_reader_schema(reader, &schema));
  OK(plinth_type_field(keep(schema), 0, &field));
  CHECK(equal_bytes(field.name, "a\0b", 3) && field.is_nullable);

  options.columns = &TEXT("a\0c");
  INVALID("no column \"a\\0c\"", plinth_reader_new(rig.stream, scan_of(file, WHOLE, options), &reader));
}

static PlinthType nested_type(PlinthTypeKind kind, const PlinthFieldInfo* fields, const PlinthType* types,
                              size_t count) {
  PlinthType type;
  OK(plinth_type_new_nested(kind, fields, types, count, &type));
  return keep(type);
}

static void any_type_can_be_made(Rig rig) {
  (void)rig;
  PlinthFieldInfo pair[] = {{sizeof *pair, .name = TEXT("key")},
                            {sizeof *pair, .is_nullable = true, .has_id = true, .id = -7, .name = TEXT("value")}};
  PlinthType types[] = {type_of(PLINTH_TYPE_KIND_STRING), type_of(PLINTH_TYPE_KIND_INT8)}, unmade;
  PlinthType entry = nested_type(PLINTH_TYPE_KIND_STRUCT, pair, types, 2);
  PlinthType map = nested_type(PLINTH_TYPE_KIND_MAP, pair, &entry, 1);
  char text[64];
  size_t length;
  OK(plinth_type_print(nested_type(PLINTH_TYPE_KIND_LIST, pair, &map, 1), text, sizeof text, &length));
  CHECK(strcmp(text, "list<map<key: string, value: int8>>") == 0);

  PlinthFieldInfo value = {.size = sizeof value};
  OK(plinth_type_field(entry, 1, &value));
  CHECK(value.is_nullable && value.has_id && value.id == -7);
  INVALID("key and a value", plinth_type_new_nested(PLINTH_TYPE_KIND_MAP, pair, types, 1, &unmade));
  INVALID("cannot have 2 children", plinth_type_new_nested(PLINTH_TYPE_KIND_LIST, pair, types, 2, &unmade));
}

static void a_batch_has_the_schema_that_it_is_given(Rig rig) {
  PlinthFieldInfo field = {sizeof field, .has_id = true, .id = 7, .name = TEXT("legs")}, found = {.size = sizeof found};
  PlinthType schema = nested_type(PLINTH_TYPE_KIND_STRUCT, &field, (PlinthType[]){type_of(PLINTH_TYPE_KIND_INT8)}, 1);
  PlinthColumn legs = column_of(PLINTH_TYPE_KIND_INT8, 3, upload(rig, "\6\4\2", 3));
  PlinthBatch batch;
  OK(plinth_batch_with_schema(schema, 3, &legs, 1, &batch));
  OK(plinth_type_field(schema_of(keep(batch)), 0, &found));
  CHECK(!found.is_nullable && found.id == 7);
  INVALID("is 3 of int8, not 4", plinth_batch_with_schema(schema, 4, &legs, 1, &batch));
}

static void a_wanted_schema_and_a_filter_shape_the_rows(Rig rig) {
  PlinthFile file = open_file(ORDERS);
  PlinthFieldInfo fields[] = {{sizeof *fields, .name = TEXT("QUANTITY")},
                              {sizeof *fields, .is_nullable = true, .name = TEXT("tax")}};
  PlinthType types[] = {type_of(PLINTH_TYPE_KIND_INT64), type_of(PLINTH_TYPE_KIND_FLOAT64)};
  PlinthScanOptions options = {.schema = nested_type(PLINTH_TYPE_KIND_STRUCT, fields, types, 2),
                               .matching = PLINTH_MATCH_NAME_IGNORING_CASE,
                               .working_bytes = 1 << 20};
  OK(plinth_expr_parse("id < 4", &options.filter));
  keep(options.filter);
  PlinthBatch batch = next_batch(reader_of(rig, scan_of(file, WHOLE, options)));
  int64_t quantities[4];
  OK(plinth_copy_values(rig.stream, column_at(batch, 0), quantities, sizeof quantities));
  CHECK(quantities[1] == 1 && quantities[3] == 3);
  CHECK(reduce(rig, column_at(batch, 1), PLINTH_REDUCTION_COUNT).integer == 0);

  uint64_t rows;
  PlinthScanOptions counting = {.columns = &TEXT("unused"), .column_count = 0, .prune = options.filter};
  OK(plinth_batch_rows(next_batch(reader_of(rig, scan_of(file, WHOLE, counting))), &rows));
  CHECK(rows == 100);
}

static PlinthStatus try_to_read(Rig rig, const char* path) {
  PlinthHandle made;
  PlinthStatus status = plinth_file_open_path(path, &made);
  return status != PLINTH_STATUS_OK ? status : plinth_reader_next(read_whole(rig, keep(made)), &made);
}

static void a_bad_file_is_named_and_the_next_read_works(Rig rig) {
  static char bytes[1 << 16];
  size_t length = load_orders(bytes, sizeof bytes);
  memset(bytes + row_group(open_file(ORDERS), 1).start, 0xff, 100);
  char path[] = "/tmp/plinth-XXXXXX";
  int descriptor = mkstemp(path);
  CHECK(write(descriptor, bytes, length) == (ssize_t)length);

  size_t damaged_truncated_and_empty[] = {length, length / 2, 0};
  for (size_t index = 0; index < COUNT(damaged_truncated_and_empty); ++index) {
    CHECK(ftruncate(descriptor, damaged_truncated_and_empty[index]) == 0);
    FAILS(PLINTH_STATUS_CORRUPT_INPUT, path, try_to_read(rig, path));
  }
  CHECK(close(descriptor) == 0 && unlink(path) == 0);
  FAILS(PLINTH_STATUS_IO, path, try_to_read(rig, path));
  CHECK(state_of(rig).live_bytes == 0);
  CHECK(next_batch(read_whole(rig, open_file(ORDERS))) != 0);
}

static void a_reader_that_ran_out_of_memory_carries_on(Rig rig) {
  const uint64_t limit = 32 << 20;
  rig = open_rig((PlinthDeviceOptions){.memory_limit = limit});
  PlinthReader reader = read_whole(rig, open_file(ORDERS));
  PlinthHandle hog, batch;
  OK(plinth_device_buffer_allocate(rig.stream, limit - 16, &hog));
  FAILS(PLINTH_STATUS_OUT_OF_MEMORY, "out of memory: ", plinth_reader_next(reader, &batch));
  OK(plinth_close(hog));
  CHECK(reduce(rig, column_at(next_batch(reader), ID), PLINTH_REDUCTION_SUM).integer == 44850);
}

static void statistics_have_their_columns_types(Rig rig) {
  (void)rig;
  PlinthFile file = open_file(ORDERS);
  PlinthColumnChunk chunk;
  OK(plinth_file_column_chunk(file, 2, CITY, &chunk));
  PlinthColumnChunkInfo info = {.size = sizeof info};
  OK(plinth_column_chunk_describe(keep(chunk), &info));
  CHECK(equal_bytes(info.codec, "SNAPPY", 6) && info.values == 100 && info.null_count == 25 && info.nan_count == -1);

  PlinthScalar bound = {.size = sizeof bound};
  OK(plinth_column_chunk_min(chunk, &bound));
  CHECK(equal_bytes(bound.bytes, "Accra", 5));
  OK(plinth_file_column_chunk(file, 0, PRICE, &chunk));
  OK(plinth_column_chunk_max(keep(chunk), &bound));
  CHECK(bound.kind == PLINTH_SCALAR_KIND_DECIMAL && bound.integer == -25 && bound.scale == 2);
  INVALID("no leaf 7", plinth_file_column_chunk(file, 0, 7, &chunk));
}

static void a_condition_filters_or_only_prunes(Rig rig) {
  PlinthExpr condition;
  OK(plinth_expr_parse("id >= 290 and city = 'Oslo'", &condition));
  PlinthFile file = open_file(ORDERS);
  PlinthReader reader = reader_of(rig, scan_of(file, WHOLE, (PlinthScanOptions){.filter = keep(condition)}));
  CHECK(reduce(rig, column_at(next_batch(reader), ID), PLINTH_REDUCTION_SUM).integer == 292 + 296);
  PlinthReadMetrics metrics = {.size = sizeof metrics};
  OK(plinth_reader_metrics(reader, &metrics));
  CHECK(metrics.row_groups_skipped_by_statistics == 2 && metrics.rows_filtered_out == 98);

  reader = reader_of(rig, scan_of(file, WHOLE, (PlinthScanOptions){.prune = condition}));
  CHECK(reduce(rig, column_at(next_batch(reader), ID), PLINTH_REDUCTION_COUNT).integer == 100);
}

static void crcs_are_checked_unless_they_are_skipped(Rig rig) {
  const char* path = "tests/data/wrong_crc.parquet";
  PlinthFile file = open_file(path);
  PlinthBatch batch;
  FAILS(PLINTH_STATUS_CORRUPT_INPUT, "CRC", try_to_read(rig, path));
  PlinthReader reader = reader_of(rig, scan_of(file, WHOLE, (PlinthScanOptions){0}));
  FAILS(PLINTH_STATUS_CORRUPT_INPUT, "CRC", plinth_reader_next(reader, &batch));
  batch = next_batch(reader_of(rig, scan_of(file, WHOLE, (PlinthScanOptions){.skip_crcs = true})));
  CHECK(reduce(rig, column_at(batch, 0), PLINTH_REDUCTION_SUM).integer == 0x1110);
}

static void ignored_evidence_skips_nothing(Rig rig) {
  PlinthScanOptions options = {.size = sizeof options,
                               .ignored_evidence = PLINTH_EVIDENCE_STATISTICS | PLINTH_EVIDENCE_DICTIONARIES};
  OK(plinth_expr_parse("id >= 290", &options.prune));
  keep(options.prune);
  PlinthReader reader = reader_of(rig, scan_of(open_file(ORDERS), WHOLE, options));
  CHECK(reduce(rig, column_at(next_batch(reader), ID), PLINTH_REDUCTION_COUNT).integer == 300);
  PlinthScan scan;
  options.ignored_evidence = 16;
  INVALID("kinds of evidence", plinth_scan_new(&options, &scan));
}

void test_parquet(void) {
  RUN(crcs_are_checked_unless_they_are_skipped);
  RUN(ignored_evidence_skips_nothing);
  RUN(the_footer_is_described);
  RUN(statistics_have_their_columns_types);
  RUN(a_condition_filters_or_only_prunes);
  RUN(types_are_trees);
  RUN(a_leaf_has_a_path_and_two_types);
  RUN(a_slice_of_a_batch_gives_a_column_by_name);
  RUN(a_list_has_a_child);
  RUN(every_source_gives_the_same_rows);
  RUN(splits_choose_rows_in_the_order_added);
  RUN(strings_and_validity_are_copied_by_their_buffers);
  RUN(a_name_may_hold_a_nul);
  RUN(any_type_can_be_made);
  RUN(a_batch_has_the_schema_that_it_is_given);
  RUN(a_wanted_schema_and_a_filter_shape_the_rows);
  RUN(a_bad_file_is_named_and_the_next_read_works);
  RUN(a_reader_that_ran_out_of_memory_carries_on);
}
