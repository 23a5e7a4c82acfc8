#include "common/loop/capture.h"

#include <array>
#include <csignal>
#include <optional>

#include "common/loop/handle.h"
#include "common/loop/loop.h"

namespace baton {
namespace {

struct Run {
  Captured captured;
  bool exited = false;
  int openOutputs = 2;
  std::array<char, 8192> buffer{};
  std::string input;
  std::size_t keptBytes = 0;
  uv_stream_t* errorPipe = nullptr;
  uv_write_t write{};
  uv_shutdown_t shutdown{};

  [[nodiscard]] bool done() const { return exited && openOutputs == 0; }
};

void collect(uv_stream_t* pipe) {
  const auto lend = [](uv_handle_t* handle, std::size_t /*suggested*/, uv_buf_t* buffer) {
    auto& storage = ownerOf<Run>(handle)->buffer;
    *buffer = uv_buf_init(storage.data(), static_cast<unsigned>(storage.size()));
  };
  uv_read_start(pipe, lend, [](uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
    Run& run = *ownerOf<Run>(stream);
    std::string& output = stream == run.errorPipe ? run.captured.errors : run.captured.output;
    if (count > 0) output.append(buffer->base, static_cast<std::size_t>(count));
    if (output.size() > 2 * run.keptBytes) output.erase(0, run.keptBytes);
    if (count < 0) {
      uv_read_stop(stream);
      --run.openOutputs;
    }
  });
}

void feed(Run& run, uv_stream_t* pipe) {
  const uv_buf_t buffer = uv_buf_init(run.input.data(), static_cast<unsigned>(run.input.size()));
  uv_write(&run.write, pipe, &buffer, 1, nullptr);
  uv_shutdown(&run.shutdown, pipe, nullptr);
}

}  // namespace

std::vector<char*> argumentVector(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<Captured> capture(const std::string& program, std::vector<std::string> arguments,
                         std::string input, Duration timeout, std::size_t keptBytes) {
  Run run{.input = std::move(input), .keptBytes = keptBytes};
  Loop loop;
  const auto initPipe = [&](uv_any_handle& any) { uv_pipe_init(loop.raw(), &any.pipe, 0); };
  const Handle in(&run, initPipe);
  const Handle out(&run, initPipe);
  const Handle err(&run, initPipe);
  const auto piped = [](const Handle& pipe, unsigned direction) {
    return uv_stdio_container_t{static_cast<uv_stdio_flags>(UV_CREATE_PIPE | direction),
                                {&pipe->stream}};
  };
  std::array stdio{piped(in, UV_READABLE_PIPE), piped(out, UV_WRITABLE_PIPE),
                   piped(err, UV_WRITABLE_PIPE)};

  auto argv = argumentVector(arguments);
  uv_process_options_t options{};
  options.file = program.c_str();
  options.args = argv.data();
  options.flags = UV_PROCESS_DETACHED;  // Its own group, so that a time-out ends its children too.
  options.stdio = stdio.data();
  options.stdio_count = static_cast<int>(stdio.size());
  options.exit_cb = [](uv_process_t* process, std::int64_t status, int signal) {
    ownerOf<Run>(process)->exited = true;
    ownerOf<Run>(process)->captured.status = signal != 0 ? 128 + signal : status;
  };
  int spawned = 0;
  const Handle process(
      &run, [&](uv_any_handle& any) { spawned = uv_spawn(loop.raw(), &any.process, &options); });
  if (spawned != 0) {
    return because(Reason::StartFailed, "cannot run {}: {}", program, uv_strerror(spawned));
  }
  feed(run, &in->stream);
  collect(&out->stream);
  run.errorPipe = &err->stream;
  collect(&err->stream);

  bool timedOut = false;
  Timer deadline(loop);
  deadline.after(timeout, [&] {
    timedOut = true;
    kill(-process->process.pid, SIGKILL);
    loop.stop();
  });
  while (!run.done() && !timedOut) uv_run(loop.raw(), UV_RUN_ONCE);
  if (timedOut) {
    return because(Reason::Unresponsive, "{} did not finish within {}", program,
                   formatDuration(timeout));
  }
  return run.captured;
}

}  // namespace baton
