#include "tests/trials/latency_plot.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <thread>

#include "coordinator/cli/verify/router.h"
#include "tests/support/cluster.h"

namespace baton::test {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kShards = 3;
constexpr double kLeft = 70;
constexpr double kWidth = 680;
constexpr double kHeight = 150;
constexpr double kPanel = 210;

class TimedWriter {
 public:
  TimedWriter(Loop& loop, const Address& seed, const std::string& tag, std::set<Address>& known,
              Trace& trace)
      : key_(sprint("plot:{{{}}}", tag)),
        route_(loop, {}, slotOfKey(key_), seed, known),
        trace_(trace),
        timer_(loop) {
    write(elapsed(), false);
  }

 private:
  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - began_).count();
  }

  void write(double sentAt, bool retried) {
    route_.send({"SET", key_, "value"}, [=, this](const Result<Reply>& reply) {
      if (!reply) return timer_.after(5ms, [=, this] { write(sentAt, true); });
      trace_.writes.push_back({sentAt, elapsed() - sentAt, retried});
      timer_.after(5ms, [this] { write(elapsed(), false); });
    });
  }

  Clock::time_point began_ = Clock::now();
  std::string key_;
  SlotRoute route_;
  Trace& trace_;
  Timer timer_;
};

// From 0.1 ms to 10 s.
double heightOf(double latency) {
  return kHeight * (1 - ((std::log10(std::clamp(latency, 0.1, 1e4)) + 1) / 5));
}

std::string panel(const Trace& trace, double longest) {
  std::string svg = sprint(R"(<text x="0" y="-10" font-weight="bold">{}</text>)"
                           "\n",
                           trace.title);
  for (const auto& [latency, label] : {std::pair(0.1, "0.1 ms"),
                                       {1, "1 ms"},
                                       {10, "10 ms"},
                                       {100, "100 ms"},
                                       {1e3, "1 s"},
                                       {1e4, "10 s"}}) {
    svg += sprint(
        R"(<path d="M0 {0:.0f}h{1}" stroke="#ddd"/><text x="-6" y="{0:.0f}" dy="4" text-anchor="end">{2}</text>)"
        "\n",
        heightOf(latency), kWidth, label);
  }
  for (int second = 0; second * 1000 <= longest; ++second) {
    svg += sprint(R"(<text x="{:.0f}" y="{}" text-anchor="middle">{} s</text>)"
                  "\n",
                  kWidth * second * 1000 / longest, kHeight + 16, second);
  }
  std::map<int, Trace::Write> slowest;  // In each column of pixels.
  for (const auto& write : trace.writes) {
    Trace::Write& column = slowest[static_cast<int>(kWidth * write.sentAt / longest)];
    column = {0, std::max(column.latency, write.latency), column.retried || write.retried};
  }
  for (const bool retried : {false, true}) {
    std::string path;
    for (const auto& [x, write] : slowest) {
      if (write.retried == retried)
        path += sprint("M{} {}V{:.0f}", x, kHeight, heightOf(write.latency));
    }
    svg += sprint(R"(<path d="{}" stroke="{}" stroke-width="{}"/>)"
                  "\n",
                  path, retried ? "#d62728" : "#1f77b4", retried ? 3 : 1.5);
  }
  return svg;
}

}  // namespace

Trace traceWrites(std::string title, const Address& seed, const std::function<void()>& work) {
  Trace trace{std::move(title)};
  Loop loop;
  std::set<Address> known{seed};
  std::list<TimedWriter> writers;
  for (int shard = 0; shard < kShards; ++shard)
    writers.emplace_back(loop, seed, tagOf(shard, kShards), known, trace);
  {
    const std::jthread writing([&](const std::stop_token& stop) {
      const std::stop_callback onStop(stop, [&] { loop.post([&] { loop.stop(); }); });
      loop.run();
    });
    work();
  }
  return trace;
}

std::string plot(const std::vector<Trace>& traces) {
  double longest = 0;
  for (const auto& trace : traces) longest = std::max(longest, trace.writes.back().sentAt);
  const double height = (kPanel * static_cast<double>(traces.size())) + 25;
  std::string svg = sprint(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{}" font-family="sans-serif" font-size="12">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      "\n",
      height);
  double top = 30;
  for (const auto& trace : traces) {
    svg += sprint("<g transform=\"translate({} {})\">\n{}</g>\n", kLeft,
                  std::exchange(top, top + kPanel), panel(trace, longest));
  }
  return svg +
         sprint(
             R"(<text x="{}" y="{}">The slowest write at each moment. Red: it failed, and was sent again until it succeeded.</text>)"
             "\n</svg>\n",
             kLeft, height - 12);
}

}  // namespace baton::test
