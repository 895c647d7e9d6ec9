// Groups that accumulate over batches.

#include "shortcuts.h"

static PlinthBatch sales(Rig rig) {
  PlinthColumn columns[] = {column_of(PLINTH_TYPE_KIND_INT8, 4, upload(rig, "\7\3\7\3", 4)),
                            column_of(PLINTH_TYPE_KIND_INT32, 4, upload(rig, (int32_t[]){10, 1, 20, -5}, 16))};
  PlinthBatch batch;
  OK(plinth_batch_new((PlinthBytes[]){TEXT("shop"), TEXT("price")}, columns, 2, &batch));
  return keep(batch);
}

static int64_t extreme(Rig rig, PlinthBatch batch, size_t index, PlinthReduction which) {
  return reduce(rig, column_at(batch, index), which).integer;
}

static void groups_accumulate(Rig rig) {
  PlinthGroupBy query;
  OK(plinth_group_by_new(&query));
  OK(plinth_group_by_filter(keep(query), parsed("price > 0")));
  OK(plinth_group_by_filter(query, parsed("shop > 0")));
  OK(plinth_group_by_key(query, TEXT("shop"), parsed("shop")));
  OK(plinth_group_by_aggregate(query, TEXT("sum"), PLINTH_REDUCTION_SUM, parsed("price + 1")));
  OK(plinth_group_by_count_rows(query, TEXT("rows")));

  PlinthGroups groups;
  PlinthBatch batch = sales(rig), result;
  OK(plinth_groups_new(rig.stream, query, schema_of(batch), &groups));
  OK(plinth_groups_add(keep(groups), batch));
  OK(plinth_groups_add(groups, batch));
  OK(plinth_groups_result(groups, &result));
  keep(result);
  CHECK(extreme(rig, result, 1, PLINTH_REDUCTION_MIN) == 4 && extreme(rig, result, 1, PLINTH_REDUCTION_MAX) == 64);
  CHECK(extreme(rig, result, 2, PLINTH_REDUCTION_MIN) == 2 && extreme(rig, result, 2, PLINTH_REDUCTION_MAX) == 4);

  PlinthType schema;
  PlinthTypeInfo info = {.size = sizeof info};
  OK(plinth_groups_schema(groups, &schema));
  OK(plinth_type_describe(keep(schema), &info));
  CHECK(info.child_count == 3);
  INVALID("price", plinth_groups_add(groups, result));
}

static void wrong_queries_are_refused(Rig rig) {
  PlinthGroupBy query;
  PlinthGroups groups;
  OK(plinth_group_by_new(&query));
  INVALID("a key or an aggregate", plinth_groups_new(rig.stream, keep(query), schema_of(sales(rig)), &groups));
  INVALID("is not open", plinth_group_by_key(query, TEXT("shop"), 0));
  OK(plinth_group_by_aggregate(query, TEXT("any"), PLINTH_REDUCTION_ANY, parsed("price")));
  INVALID("groups have no Any", plinth_groups_new(rig.stream, query, schema_of(sales(rig)), &groups));
}

void test_groups(void) {
  RUN(groups_accumulate);
  RUN(wrong_queries_are_refused);
}
