#pragma once

#include <uv.h>

#include <memory>

namespace baton {

// Owns one libuv handle of any kind. libuv needs the memory until its close callback has run, so
// the handle outlives its owner by one turn of the loop, and `ownerOf` is null during that turn.
class Handle {
 public:
  // `init` must initialise the handle that it is given.
  template <class Init>
  Handle(void* owner, Init init) : any_(std::make_unique<uv_any_handle>()) {
    init(*any_);
    any_->handle.data = owner;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  ~Handle() {
    any_->handle.data = nullptr;
    uv_close(&any_.release()->handle, [](uv_handle_t* closed) {
      const std::unique_ptr<uv_any_handle> memory(reinterpret_cast<uv_any_handle*>(closed));
    });
  }

  uv_any_handle* operator->() const { return any_.get(); }

 private:
  std::unique_ptr<uv_any_handle> any_;
};

template <class Owner>
Owner* ownerOf(const auto* handle) {
  return static_cast<Owner*>(handle->data);
}

}  // namespace baton
