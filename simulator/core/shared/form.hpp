// How an instruction's operand words divide into fields.
//
// A form is a struct that derives from `Form`, and gives each member its field:
//
//   struct Shift : Form {
//     u64 dst = word(0, "dst");
//     u64 repeats = bits(1, "repeats", {56, 8});
//   };
//
// The same lines decode a running instruction and list the fields for its descriptor, so the two cannot disagree.
#pragma once

#include <vector>

#include "api.hpp"

namespace npu {

class Form {
 public:
  explicit Form(const u64* words, std::vector<Field>* listing = nullptr) : words_(words), listing_(listing) {}

  // Inlined, so that a running instruction pays only for the shifts.
  [[gnu::always_inline]] u64 bits(u8 index, const char* name, Bits low, Bits high = {}) const {
    list({name, index, low, high, Notation::Number});
    return field(words_[index], low.position, low.width) | field(words_[index], high.position, high.width) << low.width;
  }
  [[gnu::always_inline]] u64 word(u8 index, const char* name, Notation notation = Notation::Number) const {
    list({name, index, {0, 64}, {}, notation});
    return words_[index];
  }
  [[gnu::always_inline]] u64 address(u8 index, const char* name, Space space) const {
    return word(index, name, space == Space::GM ? Notation::Global : Notation::Number);
  }

  // Says that the instruction returns a word.
  struct Result {};
  [[gnu::always_inline]] Result returns(Notation notation = Notation::Number) const {
    list({"result", kOperandWords, {0, 64}, {}, notation});
    return {};
  }

 private:
  [[gnu::always_inline]] void list(const Field& field) const {
    if (listing_) listing_->push_back(field);
  }

  const u64* words_;
  std::vector<Field>* listing_;
};

struct NoOperands : Form {};

// How most forms begin.
template <Space to = Space::UB, Space from = Space::UB>
struct Addresses : Form {
  u64 dst = address(0, "dst", to);
  u64 src = address(1, "src", from);
};

template <class Operands>
std::vector<Field> fields_of() {
  constexpr u64 words[kOperandWords] = {};
  std::vector<Field> fields;
  [[maybe_unused]] const Operands listed{Form(words, &fields)};
  return fields;
}

}  // namespace npu
