// Runs programs on one thread: in order, and side by side only where they wait for each other.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "shared/journal.hpp"
#include "shared/watch/watch.hpp"

namespace npu {

class Runner {
 public:
  Runner(const Request& its_request, Turns& turns, Owners* owners, Traces& all_traces, u64 journal_bytes)
      : request(its_request),
        journal(turns, owners, journal_bytes),
        traffics(request.region_count),
        all_traces_(all_traces) {}

  // Runs programs [first, last), or all from `first` on if they wait for later ones. False if the work is void.
  [[nodiscard]] bool run(u32 first, u32 last);

  // A core has set a cross-core flag for the `count`th time.
  void arrive(CoreKind kind, u64 flag, u32 count);
  // How often all programs' cores of this kind have set the flag.
  u32 completed_barriers(CoreKind kind, u64 flag) const;

  const Request& request;
  Journal journal;
  u64 progress = 0;  // counts all that another core could be waiting for
  // Of the programs since `run` began.
  Findings findings;
  std::optional<Finding> fault;
  std::string output;
  std::vector<Traffic> traffics;  // by region

 private:
  bool run_programs(u32 first, u32 last);
  void start(u32 index);
  void finish(Program& program);
  // Gives each core a turn. False if one stopped.
  bool advance();
  void collect_output(Program& program);
  bool any_polling() const;
  Finding deadlock(bool more_programs) const;

  Traces& all_traces_;
  Traces waiting_traces_;  // until this thread leads
  std::vector<std::unique_ptr<Program>> running_, spare_;
  std::vector<u32> arrivals_[2][kCrossFlags];  // by kind and flag, then by barrier
};

}  // namespace npu
