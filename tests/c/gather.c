// Strings, nested columns and batches from the caller's buffers, and gathering and filtering them.

#include "shortcuts.h"

// "ant", null, "eagle".
static PlinthColumn animals(Rig rig) {
  PlinthColumn column;
  OK(plinth_column_new_strings(type_of(PLINTH_TYPE_KIND_STRING), 3, upload(rig, (int32_t[]){0, 3, 3, 8}, 16), 4,
                               upload(rig, "anteagle", 8), upload(rig, "\5", 1), &column));
  return keep(column);
}

static PlinthColumn legs(Rig rig) { return column_of(PLINTH_TYPE_KIND_INT8, 3, upload(rig, "\6\4\2", 3)); }

static PlinthColumn child_of(PlinthColumn column, size_t index) {
  PlinthColumn child;
  OK(plinth_column_child(column, index, &child));
  return keep(child);
}

static bool starts_with(Rig rig, PlinthColumn column, PlinthBufferRole role, const void* expected, size_t length) {
  PlinthDeviceBuffer buffer;
  char found[32];
  OK(plinth_column_buffer(column, role, &buffer));
  download(rig, slice_of(keep(buffer), 0, length), found, length);
  return memcmp(found, expected, length) == 0;
}

static void strings_are_gathered(Rig rig) {
  PlinthColumn indices = column_of(PLINTH_TYPE_KIND_INT64, 3, upload(rig, (int64_t[]){2, 0, 1}, 24)), taken;
  OK(plinth_gather(rig.stream, animals(rig), indices, &taken));
  CHECK(starts_with(rig, keep(taken), PLINTH_BUFFER_ROLE_VALUES, "eagleant", 8));
  CHECK(starts_with(rig, taken, PLINTH_BUFFER_ROLE_OFFSETS, (int32_t[]){0, 5, 8, 8}, 16));
  CHECK(starts_with(rig, taken, PLINTH_BUFFER_ROLE_VALIDITY, "\3", 1));
  INVALID("index 6, at position 0", plinth_gather(rig.stream, taken, legs(rig), &taken));
}

static void nested_columns_are_filtered(Rig rig) {
  PlinthColumn maps, lists, structs, kept;
  OK(plinth_column_new_maps(2, upload(rig, (int64_t[]){0, 1, 3}, 24), 8, legs(rig), animals(rig), 0, &maps));
  OK(plinth_column_new_lists(2, upload(rig, (int32_t[]){0, 2, 3}, 12), 4, animals(rig), 0, &lists));
  PlinthBytes names[] = {{"maps", 4}, {"lists", 5}};
  OK(plinth_column_new_structs(2, names, (PlinthColumn[]){keep(maps), keep(lists)}, 2, 0, &structs));
  OK(plinth_filter(rig.stream, keep(structs), column_of(PLINTH_TYPE_KIND_BOOLEAN, 2, upload(rig, "\2", 1)), &kept));
  PlinthColumn keys = child_of(child_of(child_of(keep(kept), 0), 0), 0);
  CHECK(starts_with(rig, keys, PLINTH_BUFFER_ROLE_VALUES, "\4\2", 2));
  CHECK(starts_with(rig, child_of(child_of(kept, 1), 0), PLINTH_BUFFER_ROLE_VALUES, "eagle", 5));
  INVALID("4 or 8 bytes, not 2", plinth_column_new_lists(1, upload(rig, "\0\0\0", 4), 2, legs(rig), 0, &lists));
  INVALID("offset 1 is 50331648, which is past the end",
          plinth_column_new_lists(1, upload(rig, "\0\0\0\0\0\0\0\3", 8), 4, legs(rig), 0, &lists));
  PlinthBytes twins[] = {{"x", 1}, {"x", 1}};
  PlinthBatch batch;
  size_t index;
  OK(plinth_batch_new(twins, (PlinthColumn[]){maps, maps}, 2, &batch));
  INVALID("field \"x\" is ambiguous", plinth_type_index_of(schema_of(keep(batch)), twins[0], &index));
  INVALID("`names` is null", plinth_column_new_structs(2, NULL, &maps, 1, 0, &structs));
}

static void batches_are_filtered_and_gathered(Rig rig) {
  PlinthBatch batch, kept, taken;
  PlinthBytes names[] = {{"name", 4}, {"legs", 4}};
  OK(plinth_batch_new(names, (PlinthColumn[]){animals(rig), legs(rig)}, 2, &batch));
  OK(plinth_filter_batch(rig.stream, keep(batch), column_of(PLINTH_TYPE_KIND_BOOLEAN, 3, upload(rig, "\5", 1)), &kept));
  OK(plinth_gather_batch(rig.stream, keep(kept), column_of(PLINTH_TYPE_KIND_UINT8, 3, upload(rig, "\1\1", 3)), &taken));
  PlinthColumn column;
  OK(plinth_batch_column(keep(taken), 1, &column));
  CHECK(starts_with(rig, keep(column), PLINTH_BUFFER_ROLE_VALUES, "\2\2\6", 3));

  PlinthType schema;
  PlinthTypeInfo info = {.size = sizeof info};
  OK(plinth_batch_schema(taken, &schema));
  OK(plinth_type_describe(keep(schema), &info));
  CHECK(info.kind == PLINTH_TYPE_KIND_STRUCT && info.child_count == 2);
  INVALID("a mask must be boolean", plinth_filter_batch(rig.stream, batch, column, &kept));
}

void test_gather(void) {
  RUN(strings_are_gathered);
  RUN(nested_columns_are_filtered);
  RUN(batches_are_filtered_and_gathered);
}
