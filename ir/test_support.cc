#include "ir/test_support.h"

#include <pthread.h>

#include <utility>

#include "ir/text/parser.h"

namespace weft {

Module ParseOrDie(std::string_view text) {
  absl::StatusOr<Module> module = ParseModule(text, "test.weft");
  WEFT_CHECK(module.ok(), module.status().message());
  return *std::move(module);
}

Function ParseFunction(std::string_view text) {
  return ParseOrDie(text).entries().back().function;
}

void OnSmallStack(const std::function<void()>& body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{256} << 10);
  std::function<void()> copy = body;
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread = {};
  WEFT_CHECK(pthread_create(&thread, &attributes, run, &copy) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace weft
