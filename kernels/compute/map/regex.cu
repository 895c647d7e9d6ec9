// Regular expressions, in time that grows only with the text. `compute/map/regex/mod.rs` has the method and the table,
// and `map.cuh` the contract. The text is valid UTF-8, and args.scratch has a place for each of its bytes.

#include "common/search.cuh"
#include "compute/map/map.cuh"
#include "compute/map/utf8.cuh"

namespace plinth::map {
namespace {

constexpr u64 UNSET = ~u64{0};

class Matcher {
 public:
  // Where each group starts and ends.
  u64 bounds[2 * REGEX_GROUPS];

  PLINTH_DEVICE Matcher(const Row& row)
      : text_(row.text(0)),
        table_(row.table<u32>(1)),
        layout_(row.table<RegexLayout>(1)[0]),
        states_(row.args.scratch.empty() ? row.args.scratch : row.args.scratch.from(text_.extent.start)) {}

  // Goes back over the text, and says whether any match starts in it. If there is scratch, it notes every state.
  PLINTH_DEVICE bool scan_backwards() {
    u64 at = text_.size();
    u32 state = last_state_ = in_context(0, at);
    bool has_match = is_viable(state, layout_.start);
    while (at > 0 && !(has_match && states_.empty())) {
      for (--at; at > 0 && continues_character(text_.byte(at));) --at;
      state = in_context(table_[layout_.moves + state * layout_.columns + class_at(at)], at);
      has_match |= is_viable(state, layout_.start);
      if (!states_.empty()) states_[at] = state;
    }
    return has_match;
  }

  // Finds the next match, after scan_backwards().
  PLINTH_DEVICE bool find() {
    while (next_ <= text_.size() && !is_viable(state_at(next_), layout_.start)) next_ = after(next_);
    if (next_ > text_.size()) return false;
    for (u64& bound : bounds) bound = UNSET;
    u64 at = bounds[0] = next_;
    for (u32 node = layout_.start; node != 0;) {
      const Input<u32> words = table_.slice(layout_.nodes + 3 * node, 3);
      const RegexNode kind = static_cast<RegexNode>(words[0]);
      node = kind == RegexNode::Fork && !is_viable(state_at(at), words[1]) ? words[2] : words[1];
      if (kind == RegexNode::Character) at = after(at);
      if (kind == RegexNode::Save) bounds[words[2]] = at;
    }
    bounds[1] = at;
    next_ = at == bounds[0] ? after(at) : at;
    return true;
  }

  PLINTH_DEVICE Text group(u32 number) const {
    return bounds[2 * number + 1] == UNSET ? text_.between(0, 0)
                                           : text_.between(bounds[2 * number], bounds[2 * number + 1]);
  }

 private:
  PLINTH_DEVICE u64 after(u64 at) const { return at == text_.size() ? at + 1 : after_character(text_, at); }
  PLINTH_DEVICE u32 state_at(u64 at) const { return at == text_.size() ? last_state_ : states_[at]; }

  PLINTH_DEVICE bool is_viable(u32 state, u32 node) const {
    return table_[layout_.viable + state * layout_.set_words + node / 32] >> node % 32 & 1;
  }

  PLINTH_DEVICE u32 class_at(u64 at) const {
    const u32 code = decode(text_, at);
    if (code < 0x80) return table_[layout_.ascii + code];
    return last_at_most(layout_.columns - REGEX_CONTEXTS, code,
                        [&](u32 place) { return table_[layout_.classes + place]; });
  }

  // Whether all that is left is one line's end, and not half of one.
  PLINTH_DEVICE bool is_before_last_break(u64 at) const {
    const u64 left = text_.size() - at, rest = left > 3 ? 0 : text_.word(at) & low_bytes(left);
    if (left == 1) return rest == '\r' || (rest == '\n' && (at == 0 || text_.byte(at - 1) != '\r'));
    return left == 2 ? rest == 0x0a0d || rest == 0x85c2 : rest == 0xa880e2 || rest == 0xa980e2;
  }

  PLINTH_DEVICE u32 in_context(u32 state, u64 at) const {
    const u32 ends = at == text_.size() ? AT_END | AT_LAST_BREAK : is_before_last_break(at) ? AT_LAST_BREAK : 0;
    const u32 context = ends | (at == 0 ? AT_START : 0);
    return context == 0 ? state : table_[layout_.moves + (state + 1) * layout_.columns - REGEX_CONTEXTS + context];
  }

  const Text text_;
  const Input<u32> table_;
  const RegexLayout layout_;
  const Output<u16> states_;
  u32 last_state_ = 0;
  u64 next_ = 0;
};

// `$` and a digit is a group, and a backslash makes the next byte stand for itself.
PLINTH_DEVICE void fill_in(const Text& form, const Matcher& matcher, Out& out) {
  for (u64 at = 0; at < form.size(); ++at) {
    if (form.byte(at) == '$') {
      out.text(matcher.group(form.byte(++at) - '0'));
    } else {
      out.byte(form.byte(at += form.byte(at) == '\\'));
    }
  }
}

PLINTH_DEVICE void compute(RegexOp op, const Row& row, Out& out) {
  Matcher matcher(row);
  const bool has_match = matcher.scan_backwards();
  if (op == RegexOp::Matches) return out.number(has_match);
  const Text text = row.text(0);
  const i64 limit = op == RegexOp::Split ? row.integer_or(2, 0) : 0;
  u64 done = 0;
  while (has_match && static_cast<i64>(out.items) + 1 != limit && matcher.find()) {
    if (op == RegexOp::Split && matcher.bounds[1] == 0) continue;
    const bool extracts = op == RegexOp::Extract || op == RegexOp::ExtractAll;
    out.text(extracts ? matcher.group(row.integer(2)) : text.between(done, matcher.bounds[0]));
    if (op == RegexOp::Extract) return;
    op == RegexOp::Substitute ? fill_in(row.text(2), matcher, out) : out.end_item();
    done = matcher.bounds[1];
  }
  if (op == RegexOp::Substitute || op == RegexOp::Split) out.text(text.from(done));
  if (op == RegexOp::Split) out.end_item();
}

}  // namespace

PLINTH_KERNEL(map_regex, MapArgs, MAP_THREADS) {
  map_rows<RegexOp>(args, [](RegexOp op, const Row& row, Out& out) { compute(op, row, out); });
}

}  // namespace plinth::map
