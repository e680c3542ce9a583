#include "shared/runner.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace npu {
namespace {

// A loop that reads one word may end by itself, so polling counts as a hang only after this many fruitless turns.
constexpr u64 kPollingTurns = 1 << 16;

// Gives a finished program's part of a large workspace back to the system.
void release_workspace(const Request& request, u32 program) {
  for (u32 index = 0; index < request.region_count; ++index) {
    const Region& region = request.regions[index];
    if (region.role != Role::Workspace || region.storage_bytes < (16 << 20)) continue;
    if (request.programs != request.grid[0] * request.grid[1] * request.grid[2]) continue;
    const u64 page = getpagesize(), share = region.storage_bytes / request.programs;
    const u64 begin = round_up(region.address + program * share, page),
              end = (region.address + (program + 1) * share) / page * page;
    if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
  }
}

std::string describe_wait(const Core& core) {
  if (core.state != Core::State::Polling) return format("waits for cross-core flag %lu", core.awaited_flag);
  const Region* region = locate(core.runner.request, core.polled_address).region;
  return region ? format("keeps reading a word of %s that nothing changes", region->name)
                : "keeps reading a word that lies in no tensor";
}

}  // namespace

bool Runner::run(u32 first, u32 last) {
  fault.reset();
  output.clear();
  findings.clear();
  waiting_traces_.clear();
  if (request.profile) std::ranges::fill(traffics, Traffic{});
  for (auto& program : running_) spare_.push_back(std::move(program));
  running_.clear();
  for (auto& by_kind : arrivals_)
    for (auto& barriers : by_kind) barriers.clear();
  if (!run_programs(first, last)) return false;
  all_traces_.absorb(waiting_traces_);
  return true;
}

bool Runner::run_programs(u32 first, u32 last) {
  u64 idle_turns = 0;
  for (u32 next = first; next < last || !running_.empty();) {
    if (running_.empty()) start(next++);
    const u64 before = progress;
    if (!advance()) return fault && journal.lead();
    if (progress != before) {
      idle_turns = 0;
      continue;
    }
    // All cores wait. Later programs may be what they wait for, so this thread takes those over.
    if (!journal.lead()) return false;
    journal.close();
    last = request.programs;
    if (next < last && running_.size() < request.resident_programs) {
      start(next++);
    } else if (idle_turns += any_polling() ? running_.size() : kPollingTurns; idle_turns >= kPollingTurns) {
      for (auto& program : running_) collect_output(*program);
      fault = deadlock(next < last);
      break;
    }
  }
  return journal.lead();
}

void Runner::start(u32 index) {
  if (spare_.empty()) {
    Program& program = *spare_.emplace_back(std::make_unique<Program>());
    if (request.checks || request.profile) program.watched = std::make_unique<Watched>(request);
    if (request.cube_entry) program.cores.push_back(std::make_unique<Core>(*this, program, CoreKind::Cube, 0));
    for (u32 sub_block = 0; sub_block < request.vector_cores; ++sub_block)
      program.cores.push_back(std::make_unique<Core>(*this, program, CoreKind::Vector, sub_block));
  }
  Program& program = *running_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  program.index = index;
  program.barriers = 0;
  program.locked = false;
  if (program.watched) program.watched->reset(program.cores.size());
  for (auto& core : program.cores) core->reset();
}

void Runner::finish(Program& program) {
  collect_output(program);
  release_workspace(request, program.index);
  if (!program.watched) return;
  for (auto& core : program.cores) core->watch->finish();
  if (!request.profile) return;
  const Trace& trace = program.watched->trace;
  if (journal.leading()) all_traces_.absorb(waiting_traces_);
  (journal.leading() ? all_traces_ : waiting_traces_)
      .add(program.index, trace.events.data(), trace.events.size(), trace.length);
}

bool Runner::advance() {
  for (auto position = running_.begin(); position != running_.end();) {
    Program& program = **position;
    bool done = true;
    for (auto& core : program.cores) {
      if (core->state != Core::State::Done) core->resume();
      if (core->state == Core::State::Stopped) {
        collect_output(program);
        return false;
      }
      done &= core->state == Core::State::Done;
    }
    if (!done) {
      ++position;
      continue;
    }
    finish(program);
    spare_.push_back(std::move(*position));
    position = running_.erase(position);
  }
  return true;
}

void Runner::collect_output(Program& program) {
  for (const auto& core : program.cores) {
    if (core->output.empty() || output.size() > request.output_limit) continue;
    output += format("==> Logical Block %u\n", program.index) + core->output;
    if (output.back() != '\n') output += '\n';
  }
}

bool Runner::any_polling() const {
  for (const auto& program : running_)
    for (const auto& core : program->cores)
      if (core->state == Core::State::Polling) return true;
  return false;
}

Finding Runner::deadlock(bool more_programs) const {
  constexpr u32 kListed = 4;
  Finding found{"deadlock", {}, 0, "The kernel hangs."};
  u32 waiting = 0;
  for (const auto& program : running_) {
    for (const auto& core : program->cores) {
      if (core->state == Core::State::Done || ++waiting > kListed) continue;
      if (waiting == 1) found.moment = core->moment();
      found.message +=
          format(" %s %s at {site %u}.", core->describe().c_str(), describe_wait(*core).c_str(), core->site);
    }
  }
  if (waiting > kListed) found.message += format(" %u more cores wait.", waiting - kListed);
  if (more_programs && running_.size() > 1)
    found.message += format(" The chip runs %u programs at once, so the others of the %u never start.",
                            request.resident_programs, request.programs);
  return found;
}

void Runner::arrive(CoreKind kind, u64 flag, u32 count) {
  auto& barriers = arrivals_[static_cast<u8>(kind)][flag];
  barriers.resize(std::max<u64>(barriers.size(), count));
  ++barriers[count - 1];
}

u32 Runner::completed_barriers(CoreKind kind, u64 flag) const {
  const auto& barriers = arrivals_[static_cast<u8>(kind)][flag];
  const u32 cores = request.programs * (kind == CoreKind::Cube ? 1 : request.vector_cores);
  return std::ranges::partition_point(barriers, [&](u32 arrived) { return arrived == cores; }) - barriers.begin();
}

}  // namespace npu
