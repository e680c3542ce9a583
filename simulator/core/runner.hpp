// Runs programs on one thread: in order, and side by side only where they wait for each other.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core.hpp"
#include "journal.hpp"

namespace npu {

struct Fault {
  const char* kind;
  u32 site;
  std::string message;
};

struct Program {
  u32 index = 0;
  std::vector<std::unique_ptr<Core>> cores;  // the cube core, if any, comes first
};

class Runner {
 public:
  Runner(const Request& its_request, Turns& turns, u64 journal_bytes)
      : request(its_request), journal(turns, journal_bytes) {}

  // Runs programs [first, last), or all from `first` on if they wait for later ones. False if the work is void.
  [[nodiscard]] bool run(u32 first, u32 last);

  // A core has set a cross-core flag for the `count`th time.
  void arrive(CoreKind kind, u64 flag, u32 count);
  // How often all programs' cores of this kind have set the flag.
  u32 completed_barriers(CoreKind kind, u64 flag) const;

  const Request& request;
  Journal journal;
  u64 progress = 0;  // counts all that another core could be waiting for
  std::optional<Fault> fault;
  std::string output;

 private:
  void start(u32 index);
  // Gives each core a turn. False if one stopped.
  bool advance();
  void collect_output(Program& program);
  bool any_polling() const;
  Fault deadlock(bool more_programs) const;

  std::vector<std::unique_ptr<Program>> running_, spare_;
  std::vector<u32> arrivals_[2][kCrossFlags];  // by kind and flag, then by barrier
};

}  // namespace npu
