#include <gmock/gmock.h>
#include <rocksdb/env.h>
#include <sys/resource.h>

#include <csignal>
#include <semaphore>
#include <thread>

#include "store/rocksdb/rocksdb_store.h"
#include "support/scratch_folder.h"

namespace hotspring {
namespace {

// No file of this process can grow while the object lives.
class NoRoom {
 public:
  NoRoom() {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit none{.rlim_cur = 0, .rlim_max = before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &none);
  }
  NoRoom(const NoRoom&) = delete;
  ~NoRoom() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::ignore = std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
  rlimit before_{};
};

void on_flush_thread(void (*job)(void*)) {
  rocksdb::Env::Default()->Schedule(job, nullptr, rocksdb::Env::Priority::HIGH);
}

TEST(Resumer, GoesOnAfterAnErrorThatCameBeforeAQueuedFlushBegan) {
  const ScratchFolder folder;
  Workers workers{"test", 1};
  const auto store = open_rocksdb_store(folder.path(), 16 * kMiB, workers).value();
  const auto put = [&](std::string key, std::size_t size) {
    const Mutation row{Table::catalog, "rows", std::move(key), std::string(size, 'x')};
    return wait(store->write(std::span(&row, 1), Durability::synced));
  };
  // This fills a write buffer, so the next write queues a flush.
  ASSERT_TRUE(put("a", 3 * kMiB));
  on_flush_thread([](void*) { std::this_thread::sleep_for(std::chrono::milliseconds{100}); });
  {
    const NoRoom fault;
    EXPECT_FALSE(put("b", 1));
  }
  static std::binary_semaphore flush_is_over{0};
  on_flush_thread([](void*) { flush_is_over.release(); });
  flush_is_over.acquire();

  const Result<void> resumed = put("c", 1);
  ASSERT_TRUE(resumed) << resumed.error().message;
  EXPECT_THAT(wait(scan_page(*store, {Table::catalog, "rows"}))->rows.front().value,
              testing::SizeIs(3 * kMiB));
}

}  // namespace
}  // namespace hotspring
