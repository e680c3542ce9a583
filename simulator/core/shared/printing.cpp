// The device's printf, on which the library's print and assert templates rest, and the ways to stop a kernel.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {
namespace {

struct PrintForm : Form {
  u64 pattern = word(0, "format", Notation::Hex);
  u64 arguments = word(1, "arguments", Notation::Hex);
};

struct AssertForm : Form {
  u64 holds = word(0, "holds");
  u64 message = word(1, "message", Notation::Hex);
};

struct MissingForm : Form {
  u64 reason = word(0, "reason", Notation::Hex);
};

// Formats and their arguments come from the library, never from the user.
void print(Core& core, const PrintForm& form) {
  // The caller gets the start, and sees from its length that there was more. `trap` needs the end.
  if (const u64 limit = core.runner.request.output_limit; core.output.size() > 2 * limit)
    core.output.erase(limit, limit / 2);
  const u64* argument = reinterpret_cast<const u64*>(form.arguments);
  for (const char* at = reinterpret_cast<const char*>(form.pattern); *at; ++at) {
    if (*at != '%') {
      core.output += *at;
      continue;
    }
    const bool wide = at[1] == 'l';
    at += wide ? 3 : 1;
    const u64 word = *argument++, natural = wide ? word : u32(word);
    const double real = std::bit_cast<float>(u32(word));
    if (*at == 'c') core.output += static_cast<char>(word);
    if (*at == 'd') core.output += format("%ld", wide ? i64(word) : i32(word));
    if (*at == 'u') core.output += format("%lu", natural);
    if (*at == 'X') core.output += format("%lX", natural);
    if (*at == 'f') core.output += format("%f", real);
    if (*at == 'A') core.output += format("%A", real);
  }
}

// A failed assertion prints a banner and its message, then traps.
void trap(Core& core, const NoOperands&) {
  const u64 banner = core.output.rfind("*** Assertion Failure");
  if (banner == std::string::npos)
    core.fault("illegal-instruction", "traps: the operator library refuses the shapes or strides of this operation.");
  std::string message = core.output.substr(core.output.find("): ", banner) + 3);
  message.erase(message.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  core.fault("assert", "fails an assertion" + (message.empty() ? "." : ": " + message));
}

}  // namespace

void define_printing() {
  define_scalar<PrintForm>("PRINTF", print);
  define_scalar<NoOperands>("TRAP", trap);
  define_scalar<AssertForm>("ASSERT", [](Core& core, const AssertForm& form) {
    if (!form.holds)
      core.fault("assert", format("fails an assertion: %s", reinterpret_cast<const char*>(form.message)));
  });
  define_scalar<MissingForm>("MISSING", [](Core& core, const MissingForm& form) {
    core.fault("unsupported", format("reaches %s.", reinterpret_cast<const char*>(form.reason)));
  });
}

}  // namespace npu
