// Steps that must succeed, each as one expression. Every handle that they give is kept.

#pragma once

#include "harness.h"

PlinthDeviceBuffer allocate(Rig rig, uint64_t length);
PlinthDeviceBuffer slice_of(PlinthDeviceBuffer buffer, uint64_t offset, uint64_t length);
PlinthDeviceBuffer upload(Rig rig, const void* bytes, size_t length);
PlinthDeviceBuffer bytes_of_one(Rig rig, uint64_t length);
void download(Rig rig, PlinthDeviceBuffer buffer, void* bytes, size_t length);

PlinthType type_of(PlinthTypeKind kind);
PlinthColumn column_of(PlinthTypeKind kind, uint64_t rows, PlinthDeviceBuffer values);
PlinthScalar result_of(PlinthTotals totals, size_t index);
PlinthScalar reduce(Rig rig, PlinthColumn column, PlinthReduction reduction);

PlinthFile open_file(const char* path);
PlinthReader read_whole(Rig rig, PlinthFile file);
PlinthBatch next_batch(PlinthReader reader);
PlinthColumn column_at(PlinthBatch batch, size_t index);
PlinthType schema_of(PlinthBatch batch);
PlinthExpr parsed(const char* text);
