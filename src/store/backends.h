#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/threads/workers.h"
#include "store/store.h"

// The back ends of the warm store. A location is a URL, or else a folder.
namespace hotspring {

// Where a shared store is. It holds no secret.
struct StorePlace {
  std::vector<std::string> nodes;
  std::string name;  // of its keyspace or namespace
};

struct StoreOptions {
  Workers& workers;    // they run the calls from an event loop, and outlive the store
  std::size_t memory;  // for caches and write buffers in this process
  Duration span_keep;
};

struct StoreBackend {
  std::string_view name;
  std::initializer_list<std::string_view> schemes;  // none for the one that takes a folder
  // Checks a URL, and connects to nothing. Only a store that replicas share has it.
  Result<StorePlace> (*locate)(const std::string& url) = nullptr;
  // Whether Hotspring's tables are there. It changes nothing, and blocks. Also for a shared store.
  Result<bool> (*exists)(const std::string& url) = nullptr;
  // Creates what is missing. It blocks.
  Result<std::unique_ptr<Store>> (*open)(const std::string& location, const StoreOptions&);

  bool is_shared() const { return locate != nullptr; }
};

std::span<const StoreBackend> store_backends();

// An unknown scheme is Code::invalid_definition, with those that there are.
Result<const StoreBackend*> find_store_backend(std::string_view location);

}  // namespace hotspring
