// Expressions over the orders that tests/data/write_fixtures.py describes.

#include "shortcuts.h"

static PlinthBatch orders(Rig rig) { return next_batch(read_whole(rig, open_file("tests/data/orders.parquet"))); }

static int64_t sum_of(Rig rig, PlinthBatch batch, PlinthExpr expr) {
  PlinthColumn column;
  OK(plinth_evaluate(rig.stream, batch, expr, &column));
  return reduce(rig, keep(column), PLINTH_REDUCTION_SUM).integer;
}

static void an_expression_is_built_or_parsed(Rig rig) {
  PlinthExpr id, factor, product, narrowed;
  OK(plinth_expr_column((PlinthBytes){"id", 2}, &id));
  OK(plinth_expr_literal(type_of(PLINTH_TYPE_KIND_INT16), &(int16_t){-2}, 2, &factor));
  OK(plinth_expr_apply(PLINTH_OPERATOR_MULTIPLY, (PlinthExpr[]){keep(id), keep(factor)}, 2, &product));
  OK(plinth_expr_cast(keep(product), type_of(PLINTH_TYPE_KIND_INT32), &narrowed));
  char text[32];
  size_t length;
  OK(plinth_expr_print(keep(narrowed), text, sizeof text, &length));
  CHECK(strcmp(text, "cast(id * -2S as int32)") == 0);

  PlinthBatch batch = orders(rig);
  CHECK(sum_of(rig, batch, narrowed) == -299 * 300);
  CHECK(sum_of(rig, batch, parsed("city in ('Oslo', 'Accra') and day < date '2024-01-09'")) == 4);

  PlinthExpr letters;
  OK(plinth_expr_call("length", (PlinthExpr[]){parsed("concat('é', 'a')")}, 1, &letters));
  CHECK(sum_of(rig, batch, keep(letters)) == 2 * 300);

  PlinthType schema, type;
  PlinthTypeInfo info = {.size = sizeof info};
  OK(plinth_batch_schema(batch, &schema));
  OK(plinth_expr_type(parsed("price * quantity"), keep(schema), &type));
  OK(plinth_type_describe(keep(type), &info));
  CHECK(info.kind == PLINTH_TYPE_KIND_DECIMAL && info.precision == 15 && info.scale == 2);
}

static void mistakes_in_expressions_are_named(Rig rig) {
  PlinthHandle out;
  PlinthExpr null;
  OK(plinth_expr_literal(type_of(PLINTH_TYPE_KIND_STRING), NULL, 0, &null));
  INVALID("And cannot have 1 operands", plinth_expr_apply(PLINTH_OPERATOR_AND, (PlinthExpr[]){keep(null)}, 1, &out));
  INVALID("unknown function uper; the nearest is upper", plinth_expr_call("uper", &null, 1, &out));
  INVALID("operator", plinth_expr_apply(99, &null, 1, &out));
  INVALID("takes 4 bytes, not 1", plinth_expr_literal(type_of(PLINTH_TYPE_KIND_DATE), "", 1, &out));
  INVALID("expected a value", plinth_expr_parse("id +", &out));
  INVALID("overflow in row 128", plinth_evaluate(rig.stream, orders(rig), parsed("cast(id as int8)"), &out));
}

void test_expressions(void) {
  RUN(an_expression_is_built_or_parsed);
  RUN(mistakes_in_expressions_are_named);
}
