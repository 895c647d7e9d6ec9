// Writing Parquet, to a path and to the caller's sink.

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shortcuts.h"

enum { ROWS = 300 };

typedef struct {
  char bytes[1 << 14];
  size_t length;
  size_t room;
  int releases;
} Memory;

static const char* append(void* context, const void* data, size_t length) {
  Memory* memory = context;
  if (memory->length + length > memory->room) {
    return "no room";
  }
  memcpy(memory->bytes + memory->length, data, length);
  memory->length += length;
  return NULL;
}

static void release(void* context) { ((Memory*)context)->releases++; }

// One column, "id", that counts from 0.
static PlinthBatch ids(Rig rig) {
  int64_t values[ROWS];
  for (int row = 0; row < ROWS; row++) {
    values[row] = row;
  }
  PlinthColumn column = column_of(PLINTH_TYPE_KIND_INT64, ROWS, upload(rig, values, sizeof values));
  PlinthBatch batch;
  OK(plinth_batch_new(&TEXT("id"), &column, 1, &batch));
  return keep(batch);
}

static PlinthWriter writer_to(Rig rig, Memory* memory, PlinthBatch batch, const PlinthWriteOptions* options) {
  PlinthWriter writer;
  OK(plinth_writer_new_sink(rig.stream, "memory", append, release, memory, schema_of(batch), options, &writer));
  return keep(writer);
}

static void check_ids(Rig rig, PlinthFile file, size_t row_groups) {
  PlinthFileInfo info = {.size = sizeof info};
  OK(plinth_file_describe(file, &info));
  CHECK(info.rows == ROWS && info.row_group_count == row_groups);

  int64_t values[ROWS];
  OK(plinth_copy_values(rig.stream, column_at(next_batch(read_whole(rig, file)), 0), values, sizeof values));
  for (int row = 0; row < ROWS; row++) {
    CHECK(values[row] == row);
  }
}

static void a_path_gets_the_file_at_the_commit(Rig rig) {
  char folder[] = "/tmp/plinth-XXXXXX", path[64];
  CHECK(mkdtemp(folder) != NULL);
  snprintf(path, sizeof path, "%s/ids.parquet", folder);
  PlinthBatch batch = ids(rig);
  PlinthWriter writer;
  OK(plinth_writer_new_path(rig.stream, path, schema_of(batch), NULL, &writer));
  OK(plinth_writer_write(keep(writer), batch));
  CHECK(access(path, F_OK) != 0);

  uint64_t size;
  INVALID("`size` is null", plinth_writer_commit(writer, NULL));
  OK(plinth_writer_commit(writer, &size));
  INVALID("already committed", plinth_writer_write(writer, batch));
  PlinthFile file;
  OK(plinth_file_open_path(path, &file));
  check_ids(rig, keep(file), 1);
  CHECK(unlink(path) == 0 && rmdir(folder) == 0);
}

static void options_reach_the_file(Rig rig) {
  static Memory memory = {.room = sizeof memory.bytes};
  PlinthCodec cascaded = {.size = sizeof cascaded, .kind = PLINTH_CODEC_KIND_CASCADED};
  PlinthColumnOptions columns[] = {
      {.size = sizeof *columns, .uncompressed = true, .encoding = PLINTH_ENCODING_BYTE_STREAM_SPLIT},
      {.size = sizeof *columns, .column = TEXT("id"), .codec = &cascaded, .bloom_filter_rate = 0.01},
  };
  PlinthKeyValue bare = {.size = sizeof bare, .key = TEXT("bare")};
  PlinthSortingColumn sorting = {.size = sizeof sorting, .column = TEXT("id")};
  PlinthWriteOptions options = {.size = sizeof options,
                                .sorting_columns = &sorting,
                                .sorting_column_count = 1,
                                .columns = columns,
                                .column_count = COUNT(columns),
                                .row_group_rows = 100,
                                .key_values = &bare,
                                .key_value_count = 1};
  PlinthBatch batch = ids(rig);
  PlinthWriter writer = writer_to(rig, &memory, batch, &options);
  uint64_t size;
  OK(plinth_writer_write(writer, batch));
  OK(plinth_writer_commit(writer, &size));
  CHECK(size == memory.length && memory.releases == 1);

  PlinthFile file;
  OK(plinth_file_open_device(upload(rig, memory.bytes, size), "memory", &file));
  check_ids(rig, keep(file), 3);
  PlinthKeyValue found = {.size = sizeof found};
  OK(plinth_file_key_value(file, 0, &found));
  CHECK(equal_bytes(found.key, "bare", 4) && found.value.data == NULL);
  OK(plinth_file_key_value(file, 1, &found));
  CHECK(equal_bytes(found.key, "plinth.cascaded", 15) && equal_bytes(found.value, "id", 2));
}

static void annotations_and_binary_values_reach_the_file(Rig rig) {
  static Memory memory = {.room = sizeof memory.bytes};
  PlinthTypeInfo bytes = {.size = sizeof bytes, .kind = PLINTH_TYPE_KIND_BINARY};
  PlinthType types[2], schema;
  OK(plinth_type_new(&bytes, &types[0]));
  types[1] = keep(types[0]);
  const char geometry[] = {0x0c, 0x22, 0, 0};
  PlinthFieldInfo fields[] = {
      {.size = sizeof *fields, .name = TEXT("a"), .annotation = PLINTH_ANNOTATION_BSON},
      {.size = sizeof *fields, .name = TEXT("b"), .annotation = PLINTH_ANNOTATION_OTHER, .logical_type = {geometry, 4}},
  };
  OK(plinth_type_new_nested(PLINTH_TYPE_KIND_STRUCT, fields, types, 2, &schema));
  PlinthKeyValue entry = {.size = sizeof entry, .key = TEXT("k"), .value = {"\x80\xff", 2}};
  PlinthWriteOptions options = {.size = sizeof options, .key_values = &entry, .key_value_count = 1};
  PlinthWriter writer;
  uint64_t size;
  OK(plinth_writer_new_sink(rig.stream, "memory", append, release, &memory, keep(schema), &options, &writer));
  OK(plinth_writer_commit(keep(writer), &size));

  PlinthFile file;
  OK(plinth_file_open_device(upload(rig, memory.bytes, size), "memory", &file));
  OK(plinth_file_key_value(keep(file), 0, &entry));
  CHECK(equal_bytes(entry.value, "\x80\xff", 2));
  OK(plinth_file_schema(file, &schema));
  PlinthFieldInfo found = {.size = sizeof found};
  OK(plinth_type_field(keep(schema), 0, &found));
  CHECK(found.annotation == PLINTH_ANNOTATION_BSON);
  OK(plinth_type_field(schema, 1, &found));
  CHECK(found.annotation == PLINTH_ANNOTATION_OTHER && equal_bytes(found.logical_type, geometry, 4));
}

static void a_sink_is_released_however_the_write_ends(Rig rig) {
  static Memory full = {.room = 100}, cancelled = {.room = 100}, refused;
  PlinthBatch batch = ids(rig);
  uint64_t size, before = state_of(rig).live_bytes;
  PlinthWriter writer = writer_to(rig, &full, batch, NULL);
  OK(plinth_writer_write(writer, batch));
  FAILS(PLINTH_STATUS_IO, "I/O error: memory: no room", plinth_writer_commit(writer, &size));

  writer = writer_to(rig, &cancelled, batch, NULL);
  OK(plinth_writer_write(writer, batch));
  OK(plinth_writer_cancel(writer));
  FAILS(PLINTH_STATUS_CANCELLED, "memory", plinth_writer_commit(writer, &size));

  PlinthWriteOptions options = {.size = sizeof options, .page_version = 3};
  INVALID("no pages of version 3",
          plinth_writer_new_sink(rig.stream, "memory", append, release, &refused, schema_of(batch), &options, &writer));
  CHECK(full.releases == 1 && cancelled.releases == 1 && refused.releases == 1);
  CHECK(state_of(rig).live_bytes == before);
}

void test_writer(void) {
  RUN(a_path_gets_the_file_at_the_commit);
  RUN(options_reach_the_file);
  RUN(annotations_and_binary_values_reach_the_file);
  RUN(a_sink_is_released_however_the_write_ends);
}
