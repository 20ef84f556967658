#include "cli/commands/backup/erasure_source.h"

#include "cli/commands/backup/used_store.h"
#include "cli/link.h"
#include "cli/storage.h"
#include "engine/restore/restored_store.h"
#include "maintenance/backup/row_piece.h"

namespace hotspring::cli {
namespace {

Result<ErasureSource> erasures_of_server(const Options& options) {
  HS_LET(Link opened, Link::connect(options.erasures_from, given_credentials(options)));
  return [link =
              std::make_shared<Link>(std::move(opened))](std::size_t page) -> Result<TombstoneMap> {
    HS_LET(const std::string piece, link->send({"GET", fmt::format("/v1/erasures?page={}", page)}));
    HS_LET(const std::vector<Mutation> rows, read_piece(piece));
    TombstoneMap stones;
    HS_TRY(read_tombstones(rows, stones));
    return stones;
  };
}

struct OtherStore {
  std::unique_ptr<Store> backend;
  Clock clock;
  MetadataStore store{*backend, clock};
  TombstoneStore tombstones{store, *backend};
};

Result<ErasureSource> erasures_of_store(const Definitions& other, Workers& workers) {
  HS_LET(std::unique_ptr<Store> backend, open_used_store(other, workers));
  if (!backend) return fail(Code::not_found, "there is no store in that keyspace or namespace");
  return [opened = std::make_shared<OtherStore>(std::move(backend))](std::size_t page) {
    return opened->tombstones.read_page(page);
  };
}

Error blame_erasure_source(Error error) {
  error.message.insert(0, "--erasures-from: ");
  return error;
}

}  // namespace

Result<ErasureSource> open_erasure_source(const Options& options, const Definitions& definitions,
                                          Workers& workers) {
  if (options.erasures_from.empty()) return nullptr;
  Definitions other = definitions;
  other.storage.warm = options.erasures_from;
  HS_LET(ErasureSource opened, (is_shared(other.storage) ? erasures_of_store(other, workers)
                                                         : erasures_of_server(options))
                                   .transform_error(blame_erasure_source));
  ErasureSource source = [read = std::move(opened)](std::size_t page) {
    return read(page).transform_error(blame_erasure_source);
  };
  HS_TRY(source(0));
  return source;
}

}  // namespace hotspring::cli
