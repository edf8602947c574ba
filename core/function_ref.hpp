#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace omnizarr {

template <class Signature>
class FunctionRef;

/// A callable that is borrowed for the length of a call, with no allocation.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
  FunctionRef(const F& callable)
      : callable_(std::addressof(callable)), call_([](const void* erased, Args... args) -> Result {
          return (*static_cast<const F*>(erased))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace omnizarr
