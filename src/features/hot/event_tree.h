#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "aggregate/state.h"
#include "base/event.h"

namespace hotspring {

// A set of events in order of identity, packed into the leaves of a B+ tree. A quiet entity's is
// one leaf. Arrival times are not kept.
class EventTree {
 public:
  struct Node {
    Time first;
    Identity last;
    std::uint32_t size = 0;                       // the events below
    Duration widest_gap{-1};                      // between neighbours; negative until it is known
    std::vector<char> packed;                     // a leaf's events, by put_event
    std::vector<std::unique_ptr<Node>> children;  // none in a leaf
    // By aggregation, the state of all the events below, where a read has wanted it.
    std::vector<std::unique_ptr<State>> tiles;

    bool is_leaf() const { return children.empty(); }
    // It stands for events that only the stores have, by tiles, of which it may lack some.
    bool is_compacted() const { return is_leaf() && packed.empty(); }
    std::string_view events() const { return {packed.data(), packed.size()}; }
    const State* tile(std::size_t aggregation) const {
      return tiles.empty() ? nullptr : tiles[aggregation].get();
    }
  };

  enum class Added : std::uint8_t {
    yes,
    repeat,
    repeat_with_other_content,
    unknown,  // it is not open, and so may be a repeat
  };

  EventTree() = default;
  // `events` are in order, without repeats. So are `compacted`, and no event lies within one.
  explicit EventTree(std::span<const Event> events,
                     std::vector<std::unique_ptr<Node>> compacted = {});
  // From what Node::events gave, which is not empty.
  static EventTree of_leaf(std::string_view events);

  // Appends to `tiled` the nodes whose tiles now lack the event. If tiles `take_repeats` unchanged,
  // a compacted leaf takes any event.
  Added add(const Event& event, std::vector<Node*>& tiled, bool take_repeats = false);

  // Whether the tree can tell if it has that event: its place is not in a compacted leaf.
  bool is_open(Identity identity) const;
  // How many events are not after that. Within a compacted leaf, none of its own count.
  std::size_t count_through(Identity identity) const;
  std::size_t count_through(Time time) const { return count_through({time, UINT64_MAX}); }

  // The event points into the tree, until that changes.
  std::optional<Event> find(Identity identity) const;
  // The tree must have it. The tiles above it go, since no state can give an event up.
  void remove(Identity identity);

  // Puts a compacted leaf in the place of the parent's children from `first` until `end`.
  void compact(Node& parent, std::size_t first, std::size_t end, Duration widest_gap,
               std::vector<std::unique_ptr<State>> tiles);
  // `count` is that of all the aggregations. A null tile drops the one that was there.
  void keep_tile(Node& node, std::size_t aggregation, std::size_t count,
                 std::unique_ptr<State> tile);

  std::size_t size() const { return root_ ? root_->size : 0; }
  // Null if there are no events.
  Node* root() const { return root_.get(); }

  std::size_t bytes() const { return bytes_; }
  // Whoever changes a tile reports its size before and after.
  void account(std::size_t before, std::size_t after) { bytes_ += after - before; }

 private:
  Added add_below(Node& node, const Event& event, std::unique_ptr<Node>& sibling,
                  std::vector<Node*>& tiled, bool take_repeats);
  Added add_to_leaf(Node& leaf, const Event& event, std::unique_ptr<Node>& sibling);
  bool remove_below(Node& node, Identity identity);
  void release(Node& node);
  void release_all(Node& node);
  void account_compacted(const Node& leaf);
  void fill_leaf(Node& leaf, std::span<const Event> events);
  std::unique_ptr<Node> make_leaf(std::span<const Event> events);
  std::unique_ptr<Node> make_parent(std::span<std::unique_ptr<Node>> children);
  void drop_tiles(Node& node);

  std::unique_ptr<Node> root_;
  std::size_t bytes_ = 0;
};

}  // namespace hotspring
