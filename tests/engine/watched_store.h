#pragma once

#include <pthread.h>

#include <algorithm>
#include <functional>
#include <mutex>

#include "store/store.h"

namespace hotspring {

inline std::string thread_name() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

// Passes calls to a real store, and lets a test run code around them or make them fail.
class WatchedStore final : public Store {
 public:
  struct Call {
    bool is_write;
    Table table;  // of the first mutation or scan
    bool done;    // the hook is called before the real call, and again after it
    Durability durability = Durability::buffered;
    bool has_ttl = false;
    bool is_conditional = false;
    bool in_maintenance = thread_name() == "maintenance";
  };
  // Returning false fails the call.
  using Hook = std::function<bool(const Call&)>;

  explicit WatchedStore(Store& real) : real_(real) {}

  void watch(Hook hook) {
    const std::scoped_lock lock(mutex_);
    hook_ = std::move(hook);
  }

  // Each runs `action` once, beside the next read of `table` or write to it.
  void before_next(bool is_write, Table table, const std::function<void()>& action) {
    at_next({is_write, table, false}, action);
  }
  void after_next(bool is_write, Table table, const std::function<void()>& action) {
    at_next({is_write, table, true}, action);
  }

  Task<Result<void>> write(std::span<const Mutation> mutations, Durability durability) override {
    if (mutations.empty()) return real_.write(mutations, durability);
    const bool has_ttl =
        std::ranges::any_of(mutations, [](const Mutation& each) { return each.ttl != Duration{}; });
    return around({true, mutations.front().table, false, durability, has_ttl},
                  real_.write(mutations, durability));
  }

  Task<Result<std::vector<PutOutcome>>> put_if(std::span<const ConditionalPut> puts,
                                               Durability durability) override {
    const Mutation& first = puts.front().mutation;
    const Call call{true, first.table, false, durability, first.ttl != Duration{}, true};
    auto outcomes = co_await around(
        call, real_.put_if(puts.first(std::min(puts.size(), most_puts)), durability));
    if (puts.size() > most_puts) co_return fail(Code::unavailable, "injected fault");
    co_return outcomes;
  }

  Task<Result<std::vector<Page>>> scan(std::span<const Scan> scans) override {
    auto pages = co_await around({false, scans.front().table, false}, real_.scan(scans));
    for (std::size_t i = 0; pages && i < pages->size(); ++i) {
      rows_read_.at(std::to_underlying(scans[i].table)) += (*pages)[i].rows.size();
      for (const Row& row : (*pages)[i].rows)
        bytes_read += row.clustering.size() + row.value.size();
    }
    co_return pages;
  }

  Task<Result<std::vector<std::string>>> partitions(Table table, std::optional<std::string> after,
                                                    std::size_t limit) override {
    return around({false, table, false}, real_.partitions(table, std::move(after), limit));
  }

  Task<Result<void>> purge(Table table) override {
    if (table == Table::timelines) ++whole_timeline_purges;
    return around({true, table, false}, real_.purge(table));
  }

  Task<Result<void>> purge_partitions(Table table,
                                      std::span<const std::string> partitions) override {
    partitions_purged += partitions.size();
    return around({true, table, false}, real_.purge_partitions(table, partitions));
  }

  Task<Result<void>> expire(Table table, std::string first, std::string end) override {
    return around({true, table, false}, real_.expire(table, std::move(first), std::move(end)));
  }

  bool is_shared() const override { return shared; }
  Task<Result<void>> use_idle_time() override { return real_.use_idle_time(); }
  std::uint64_t bytes(Table table) const override { return real_.bytes(table); }

  std::size_t rows_read(Table table) const { return rows_read_.at(std::to_underlying(table)); }

  bool shared = false;
  std::atomic<std::size_t> bytes_read = 0;
  std::atomic<std::size_t> whole_timeline_purges = 0;
  std::atomic<std::size_t> partitions_purged = 0;
  std::size_t most_puts = SIZE_MAX;  // a put_if fails once it has applied so many

 private:
  void at_next(const Call& wanted, const std::function<void()>& action) {
    watch([=, this, used = std::make_shared<std::atomic_flag>()](const Call& call) {
      if (call.done == wanted.done && call.is_write == wanted.is_write &&
          call.table == wanted.table && !used->test_and_set()) {
        watch({});
        action();
      }
      return true;
    });
  }

  Result<void> notify(const Call& call) {
    std::unique_lock lock(mutex_);
    const Hook hook = hook_;
    lock.unlock();
    if (!hook || hook(call)) return {};
    return fail(Code::unavailable, "injected fault");
  }

  template <class T>
  Task<Result<T>> around(Call call, Task<Result<T>> task) {
    HS_CO_TRY(notify(call));
    Result<T> result = co_await task;
    call.done = true;
    HS_CO_TRY(notify(call));
    co_return result;
  }

  Store& real_;
  std::mutex mutex_;
  Hook hook_;
  std::array<std::atomic<std::size_t>, kTableNames.size()> rows_read_{};
};

}  // namespace hotspring
