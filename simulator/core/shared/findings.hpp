// What a launch found. Repeats fold into the first of them.
#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "api.hpp"

namespace npu {

// When and where a program did something.
struct Moment {
  u32 program, site, core, step;
};

struct Finding {
  const char* rule;  // simulator/findings.py has each rule's kind, severity and advice
  Moment moment;
  u32 other_site;  // for a race, that of the other access
  std::string message;
  u64 count = 1;
};

class Findings {
 public:
  // `describe` gives the message, and is called only for the first of a kind.
  template <class Describe>
  void add(const char* rule, Moment moment, u32 other_site, Describe describe) {
    const auto [place, is_new] = folded_.try_emplace({rule, moment.site, other_site});
    if (is_new) {
      place->second = {rule, moment, other_site, describe()};
    } else {
      ++place->second.count;
    }
  }

  // Takes over findings that came after these.
  void absorb(Findings& later);
  void clear() { folded_.clear(); }
  std::vector<Finding> in_order() const;

 private:
  std::map<std::tuple<std::string_view, u32, u32>, Finding> folded_;
};

// "3", or "(1, 2)" in a grid of two axes.
std::string program_id(const Request& request, u32 program);

}  // namespace npu
