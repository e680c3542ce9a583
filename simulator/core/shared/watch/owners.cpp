#include "shared/watch/owners.hpp"

namespace npu {

void Owners::show(const Touch& touch, const u8* from, u64 from_stride) {
  if (touch.barriers < barriers_) return;
  if (touch.barriers > barriers_) pass_barrier(touch.barriers);
  Storage& storage = storages_[touch.region->storage];
  if (!storage.written) {
    if (touch.use == Use::Read) {
      if (storage.keeps_reads) storage.waiting.push_back(touch);
      if (storage.waiting.size() == kWaitingReads) storage.keeps_reads = false, storage.ignores_reads = true;
      return;
    }
    storage.written = true;
    storage.ignores_reads = false;
    for (const Touch& read : std::exchange(storage.waiting, {})) claim(storage, read);
  }
  for (const Use earlier : {Use::Write, Use::Atomic, Use::Read})
    if (earlier != touch.use || earlier == Use::Write)
      compare(touch, earlier, storage.claims[u8(earlier)], from, from_stride);
  if (touch.use != Use::Read || storage.keeps_reads) claim(storage, touch);
}

void Owners::pass_barrier(u32 barriers) {
  barriers_ = barriers;
  intervals_ = 0;
  for (Storage& storage : storages_) {
    for (Claims& claims : storage.claims) claims.clear();
    storage.waiting.clear();
    storage.written = storage.ignores_reads = false;
    storage.keeps_reads = true;
  }
}

void Owners::compare(const Touch& touch, Use earlier_use, const Claims& claims, const u8* from, u64 from_stride) {
  const Footprint& footprint = touch.footprint;
  if (claims.empty() || claims.rbegin()->first <= footprint.address) return;
  const Claim* rival = nullptr;
  Hull shared;
  // Two plain writes are harmless for as long as their values agree.
  bool agree = touch.use == Use::Write && earlier_use == Use::Write;
  for (u64 row = 0; row < footprint.inner.count && (agree || !rival); ++row) {
    const u64 begin = footprint.address + row * footprint.inner.stride, end = begin + footprint.bytes;
    for (auto at = claims.upper_bound(begin); at != claims.end() && at->second.begin < end && (agree || !rival); ++at) {
      if (share_core(at->second.program, touch.moment.program)) continue;
      const Hull bytes{std::max(begin, at->second.begin), std::min(end, at->first)};
      agree = agree && !std::memcmp(reinterpret_cast<const u8*>(bytes.begin),
                                    from + row * from_stride + (bytes.begin - begin), bytes.end - bytes.begin);
      if (!rival || !agree) rival = &at->second, shared = bytes;
    }
  }
  if (!rival) return;
  const char* rule = agree ? "same-value" : touch.use == Use::Read ? "shared-read" : "shared-write";
  if (earlier_use == Use::Read) rule = "shared-overwrite";
  findings_.add(rule, touch.moment, rival->site, [&] {
    return format("Program %s %s %s, which program %s %s at {site %u}%s.",
                  program_id(request_, touch.moment.program).c_str(), verb(touch.use),
                  describe_elements(*touch.region, shared).c_str(), program_id(request_, rival->program).c_str(),
                  verb(earlier_use), rival->site, agree ? " with the same values" : "");
  });
}

// Only what no one has claimed yet: if the first to touch a byte is the program at hand, no other has touched it.
void Owners::claim(Storage& storage, const Touch& touch) {
  if (intervals_ >= kIntervals)
    return findings_.add("too-scattered", {}, 0, [&] {
      return format(
          "The launch's accesses to GM fall into more than %lu separate pieces, so races among programs "
          "from %s on were not looked for.",
          kIntervals, program_id(request_, touch.moment.program).c_str());
    });
  Claims& claims = storage.claims[u8(touch.use)];
  const u32 program = touch.moment.program, site = touch.moment.site;
  touch.footprint.simplified().for_each_run([&](Hull run) {
    auto next = !claims.empty() && claims.rbegin()->first <= run.begin ? claims.end() : claims.upper_bound(run.begin);
    for (;; run.begin = next++->first) {
      const u64 end = next == claims.end() ? run.end : std::min(run.end, next->second.begin);
      if (run.begin < end) {
        const auto last = next == claims.begin() ? claims.end() : std::prev(next);
        if (last != claims.end() && last->first == run.begin && last->second.program == program &&
            last->second.site == site) {
          auto node = claims.extract(last);
          node.key() = end;
          claims.insert(next, std::move(node));
        } else {
          claims.emplace_hint(next, end, Claim{run.begin, program, site});
          ++intervals_;
        }
      }
      if (end == run.end) break;
    }
  });
}

}  // namespace npu
