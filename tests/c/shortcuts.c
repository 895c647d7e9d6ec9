#include "shortcuts.h"

PlinthDeviceBuffer allocate(Rig rig, uint64_t length) {
  PlinthDeviceBuffer buffer;
  OK(plinth_device_buffer_allocate(rig.stream, length, &buffer));
  return keep(buffer);
}

PlinthDeviceBuffer slice_of(PlinthDeviceBuffer buffer, uint64_t offset, uint64_t length) {
  PlinthDeviceBuffer slice;
  OK(plinth_device_buffer_slice(buffer, offset, length, &slice));
  return keep(slice);
}

PlinthDeviceBuffer upload(Rig rig, const void* bytes, size_t length) {
  PlinthDeviceBuffer buffer = allocate(rig, length);
  PlinthHostBuffer host;
  OK(plinth_host_buffer_wrap_read_only(bytes, length, NULL, NULL, &host));
  OK(plinth_copy_to_device(rig.stream, host, buffer));
  OK(plinth_close(host));
  return buffer;
}

PlinthDeviceBuffer bytes_of_one(Rig rig, uint64_t length) {
  PlinthDeviceBuffer ones = allocate(rig, length);
  OK(plinth_copy_on_device(rig.stream, upload(rig, "\1", 1), slice_of(ones, 0, 1)));
  for (uint64_t filled = 1; filled < length; filled *= 2) {
    uint64_t more = filled < length - filled ? filled : length - filled;
    OK(plinth_copy_on_device(rig.stream, slice_of(ones, 0, more), slice_of(ones, filled, more)));
  }
  return ones;
}

void download(Rig rig, PlinthDeviceBuffer buffer, void* bytes, size_t length) {
  PlinthHostBuffer host;
  OK(plinth_host_buffer_wrap(bytes, length, NULL, NULL, &host));
  OK(plinth_copy_to_host(rig.stream, slice_of(buffer, 0, length), host));
  OK(plinth_close(host));
}

PlinthType type_of(PlinthTypeKind kind) {
  PlinthTypeInfo info = {.size = sizeof info, .kind = kind};
  PlinthType type;
  OK(plinth_type_new(&info, &type));
  return keep(type);
}

PlinthColumn column_of(PlinthTypeKind kind, uint64_t rows, PlinthDeviceBuffer values) {
  PlinthColumn column;
  OK(plinth_column_new(type_of(kind), rows, values, 0, &column));
  return keep(column);
}

PlinthScalar result_of(PlinthTotals totals, size_t index) {
  PlinthScalar result = {.size = sizeof result};
  OK(plinth_totals_result(totals, index, &result));
  return result;
}

PlinthScalar reduce(Rig rig, PlinthColumn column, PlinthReduction reduction) {
  PlinthTotals totals;
  OK(plinth_totals_new((uint32_t[]){reduction}, 1, &totals));
  OK(plinth_totals_add(keep(totals), rig.stream, column));
  return result_of(totals, 0);
}

PlinthFile open_file(const char* path) {
  PlinthFile file;
  OK(plinth_file_open_path(path, &file));
  return keep(file);
}

PlinthReader read_whole(Rig rig, PlinthFile file) {
  PlinthScan scan;
  PlinthReader reader;
  OK(plinth_scan_new(NULL, &scan));
  OK(plinth_scan_add(keep(scan), file, NULL));
  OK(plinth_reader_new(rig.stream, scan, &reader));
  return keep(reader);
}

PlinthBatch next_batch(PlinthReader reader) {
  PlinthBatch batch;
  OK(plinth_reader_next(reader, &batch));
  return keep(batch);
}

PlinthColumn column_at(PlinthBatch batch, size_t index) {
  PlinthColumn column;
  OK(plinth_batch_column(batch, index, &column));
  return keep(column);
}

PlinthType schema_of(PlinthBatch batch) {
  PlinthType schema;
  OK(plinth_batch_schema(batch, &schema));
  return keep(schema);
}

PlinthExpr parsed(const char* text) {
  PlinthExpr expr;
  OK(plinth_expr_parse(text, &expr));
  return keep(expr);
}
