#include "shared/findings.hpp"

namespace npu {

void Findings::absorb(Findings& later) {
  folded_.merge(later.folded_);
  for (const auto& [key, repeat] : later.folded_) folded_[key].count += repeat.count;
  later.clear();
}

std::vector<Finding> Findings::in_order() const {
  std::vector<Finding> all;
  for (const auto& [key, finding] : folded_) all.push_back(finding);
  std::ranges::stable_sort(
      all, {}, [](const Finding& each) { return std::tuple(each.moment.program, each.moment.core, each.moment.step); });
  return all;
}

std::string program_id(const Request& request, u32 program) {
  const u32* grid = request.grid;
  u32 x = program / (grid[1] * grid[2]), y = program / grid[2] % grid[1], z = program % grid[2];
  if (request.x_first) x = program % grid[0], y = program / grid[0] % grid[1], z = program / (grid[0] * grid[1]);
  return grid[2] > 1 ? format("(%u, %u, %u)", x, y, z) : grid[1] > 1 ? format("(%u, %u)", x, y) : format("%u", x);
}

}  // namespace npu
