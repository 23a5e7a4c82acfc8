#include "agent/launcher/data_files.h"

#include <algorithm>
#include <filesystem>

#include "common/base/files.h"
#include "common/base/text.h"

namespace baton {
namespace {

void include(DataFiles& files, DataOnDisk::Kind kind, const std::string& path) {
  const auto info = inspectFile(path);
  if (!info || info->size == 0) return;
  files.kind = kind;
  files.modified = std::max(files.modified, info->modified);
  files.stamp += info->stamp + ' ';
  if (kind == DataOnDisk::Kind::Rdb || path.ends_with(".base.rdb")) files.snapshotPath = path;
}

Cause tooOld(const Launch& next, int reads, std::string_view data, std::string_view writer,
             int format) {
  return because(Reason::BinaryTooOld,
                 "Valkey {} reads RDB formats up to {}, but {} Valkey {} in format {}",
                 next.binary.version.text(), reads, data, writer, format);
}

}  // namespace

DataFiles DataFiles::inspect(const config::Settings& settings) {
  DataFiles files;
  if (!settings.enabled("appendonly")) {
    include(files, DataOnDisk::Kind::Rdb, settings.rdbPath());
  } else if (const auto names = listFolder(settings.aofFolder())) {
    const std::string prefix = settings.value("appendfilename", "appendonly.aof");
    for (const auto& name : *names) {
      if (!name.starts_with(prefix)) continue;
      include(files, DataOnDisk::Kind::Aof, resolvePath(settings.aofFolder(), name));
    }
  }
  if (const auto start = readFileStart(files.snapshotPath, 4096)) {
    files.header = parseRdbHeader(*start);
  }
  return files;
}

DataOnDisk DataFiles::summary(WallTime now) const {
  DataOnDisk data{.kind = kind};
  if (kind == DataOnDisk::Kind::None) return data;
  data.age = now - modified;
  if (kind == DataOnDisk::Kind::Rdb && header) {
    data.age = now - header->created.value_or(modified);  // Copying a file makes it look new.
    data.replicationId = header->replicationId;
    data.offset = header->offset;
  }
  return data;
}

std::optional<Cause> formatConflict(const Launch& next, const Launch* running) {
  const auto reads = newestRdbFormat(next.binary.version);
  if (!reads || lowercase(next.settings.value("rdb-version-check")) == "relaxed") {
    return std::nullopt;
  }
  const auto files = DataFiles::inspect(next.settings);
  if (files.header && files.header->format > *reads) {
    return tooOld(next, *reads, files.snapshotPath + " was written by", files.header->writer,
                  files.header->format);
  }
  if (running == nullptr || !running->settings.dataOutlivesRestartInto(next.settings)) {
    return std::nullopt;
  }
  const int writes = newestRdbFormat(running->binary.version).value_or(0);
  if (writes <= *reads || next.settings.enabled("appendonly")) return std::nullopt;
  return tooOld(next, *reads, "the data will be saved by", running->binary.version.text(), writes);
}

Result<std::string> keepCopyOfSnapshot(const config::Settings& settings, WallTime now) {
  const std::string original = settings.rdbPath();
  std::string copy = sprint("{}.kept-{}", original, now.time_since_epoch() / 1s);
  std::error_code error;
  std::filesystem::create_hard_link(original, copy, error);
  if (error && error != std::errc::file_exists) std::filesystem::copy_file(original, copy, error);
  if (error && error != std::errc::file_exists) {
    return because(Reason::FileUnwritable, "cannot keep {} as {}: {}", original, copy,
                   error.message());
  }
  return copy;
}

}  // namespace baton
