// Deals a launch's programs to threads, and gathers what they found.
#include <system_error>
#include <thread>

#include "shared/runner.hpp"

namespace npu {
namespace {

constexpr u64 kJournalBytes = 96 << 20;  // for all threads together

class Launch {
 public:
  explicit Launch(const Request& request)
      : request_(request),
        threads_(std::clamp(request.threads, 1u, request.programs)),
        // Short batches keep journals in the cache and threads evenly loaded.
        batch_size_(threads_ == 1 ? request.programs : std::clamp(request.programs / (16 * threads_), 1u, 16u)),
        batches_(ceil_div(request.programs, batch_size_)),
        turns_(batches_, count_storages(request)),
        owners_(request, turns_.storages, findings_),
        traffics_(request.profile ? request.region_count : 0) {}

  void run() {
    {
      std::vector<std::jthread> helpers;
      try {
        for (u32 thread = 1; thread < threads_; ++thread) helpers.emplace_back([this] { work(); });
      } catch (const std::system_error&) {
        // Fewer threads give the same results.
      }
      work();
    }
    for (const auto& batch : turns_.written)
      for (u32 index = 0; index < request_.region_count && !batch.empty(); ++index)
        request_.regions[index].written |= !batch[request_.regions[index].storage].empty();
    if (!output_.empty()) request_.print(output_.data(), output_.size());
    for (const Finding& finding : findings_.in_order()) report(finding, false);
    if (fault_) report(*fault_, true);
    if (request_.profile && !fault_) hand_over_profile();
  }

 private:
  static u32 count_storages(const Request& request) {
    u32 count = 0;
    for (u32 index = 0; index < request.region_count; ++index)
      count = std::max(count, request.regions[index].storage + 1);
    return count;
  }

  void report(const Finding& finding, bool stops) const {
    const auto& [program, site, core, step] = finding.moment;
    const Report report{finding.rule, finding.message.c_str(), site, finding.other_site, program, core, step, stops,
                        finding.count};
    request_.report(&report);
  }

  void hand_over_profile() const {
    for (u32 index = 0; index < request_.region_count; ++index) {
      Region& region = request_.regions[index];
      const auto& [bytes, span] = traffics_[index];
      region.read_bytes = bytes[u8(Use::Read)];
      region.written_bytes = bytes[u8(Use::Write)];
      region.read_span = span[u8(Use::Read)].size();
      region.written_span = span[u8(Use::Write)].size();
    }
    const Profile profile = traces_.profile();
    request_.traced(&profile);
  }

  void gather(Runner& runner) {
    if (output_.size() <= request_.output_limit) output_ += runner.output;
    findings_.absorb(runner.findings);
    for (u32 index = 0; request_.profile && index < request_.region_count; ++index)
      for (const Use use : {Use::Read, Use::Write})
        traffics_[index].add(use, runner.traffics[index].span[u8(use)], runner.traffics[index].bytes[u8(use)]);
  }

  void work() {
    Runner runner(request_, turns_, request_.checks ? &owners_ : nullptr, traces_, kJournalBytes / threads_);
    for (u32 batch; (batch = next_batch_++) < batches_;) {
      const u32 first = batch * batch_size_, last = std::min(first + batch_size_, request_.programs);
      // A batch is void only once its turn has come, so the second try leads from the start.
      do {
        runner.journal.begin(batch);
        if (runner.journal.closed()) return;
      } while (!runner.run(first, last));
      gather(runner);
      if (runner.fault) {
        fault_ = runner.fault;
        runner.journal.close();
      }
      runner.journal.end();
    }
  }

  const Request& request_;
  const u32 threads_, batch_size_, batches_;
  Turns turns_;
  std::atomic<u32> next_batch_ = 0;
  // Only the leading thread touches these.
  std::string output_;
  Findings findings_;
  std::optional<Finding> fault_;
  Owners owners_;
  Traces traces_;
  std::vector<Traffic> traffics_;  // by region
};

}  // namespace

void npubolt_launch(const Request* request) {
  if (request->programs) Launch(*request).run();
}

}  // namespace npu
