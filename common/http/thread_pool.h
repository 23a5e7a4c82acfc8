#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace baton::http {

// Starts a thread only when none is idle, up to a limit. cpp-httplib's own pool starts all of its
// threads at once.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t limit) : limit_(limit) {}
  ~ThreadPool() { drain(); }

  void submit(std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    if (jobs_.size() > idle_ && threads_.size() < limit_) threads_.emplace_back([this] { work(); });
    wakeup_.notify_one();
  }

  // Finishes every job. Nothing may be submitted afterwards.
  void drain() {
    {
      const std::scoped_lock lock(mutex_);
      draining_ = true;
    }
    wakeup_.notify_all();
    threads_.clear();
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      ++idle_;
      wakeup_.wait(lock, [this] { return draining_ || !jobs_.empty(); });
      --idle_;
      if (jobs_.empty()) return;
      const auto job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      lock.lock();
    }
  }

  std::size_t limit_;
  std::mutex mutex_;
  std::condition_variable wakeup_;
  std::deque<std::function<void()>> jobs_;
  std::size_t idle_ = 0;
  bool draining_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace baton::http
